/* The blocks from which conventions build what a producer means. Each makes a new array over others
 * and reads nothing until it is read itself, unless it takes a job.
 *
 * Arguments are borrowed, and the result is a new reference. What a file can get wrong, such as a
 * code with no label, gives EIO: at once if shapes show it, and otherwise from the read. */
#pragma once

#include "h5mount/array.h"
#include "h5mount/calendar.h"
#include "h5mount/logical.h"
#include "h5mount/text.h"

#include <errno.h>

/* For data that does not fit the convention that it claims. */
#define STORED_HINT "; the step @stored shows the data as it is stored"
#define fail_on_lie(error, format, ...) fail(error, EIO, format STORED_HINT, ##__VA_ARGS__)
#define fail_null_on_lie(error, ...) ((void)fail_on_lie(error, __VA_ARGS__), NULL)

/* Arrays from nothing. */

/* start, start + step, ... as uint64. The arithmetic wraps, so a step may be negative. */
Array *array_range(uint64_t start, uint64_t step, uint64_t count);
/* The position of each element in C order, as uint64. */
Array *array_positions(const Shape *shape);
/* It takes over the values. */
Array *array_of_values(Values *values);
/* The shape has no elements. */
Array *array_empty(const Type *type, const Shape *shape);
/* Reads all of an array. EIO past MAX_LOADED_BYTES. Clear the values whatever the result. */
bool array_load(Job *job, const Array *array, Values *values, Error *error);
/* The same, but it gives up with CAUSE_TOO_LARGE once it holds more than `most` bytes. */
bool array_load_within(Job *job, const Array *array, uint64_t most, Values *values, Error *error);

/* Other shapes. */

/* Axis N of the array becomes axis `axes[N]`. */
Array *array_permute(const Array *array, const int *axes);
/* The same into a shape with more axes, along which the values repeat. */
Array *array_broadcast(const Array *array, const int *axes, const Shape *shape);
/* Only `span` of one axis, which is dropped unless `keep`. */
Array *array_narrow(const Array *array, unsigned axis, Span span, bool keep);
/* The runs of one axis, one after another. They are Span, with a step of 1. */
Array *array_take(const Array *array, unsigned axis, GArray *spans);
/* Adds one to such a list, or makes the last longer if the two touch. */
void runs_append(GArray *runs, Span run);
Array *array_reverse(const Array *array, unsigned axis);
/* The same array, whose own indices are now those that @index and @long show. */
Array *array_renumbered(const Array *array);
/* `count` axes from `first` on become one, in C order. */
Array *array_merge_axes(const Array *array, unsigned first, unsigned count);
/* One axis, with the elements in C order. */
Array *array_flatten(const Array *array);
/* Larger, with zero bytes in the new elements: a missing value, or an empty string. */
Array *array_pad(const Array *array, const Shape *shape);

/* Other types. */

/* The same bytes as another type of the same size. */
Array *array_retype(const Array *array, const Type *type);
/* One member of each record. The axes of an array type are appended. */
Array *array_member(const Array *array, const Member *member, Error *error);
/* One column of each record, which is read by itself where the table allows. */
Array *array_leaf(const Array *array, const Leaf *leaf, Error *error);
/* As int64. It takes numbers and enums, and floats that are whole. */
Array *array_as_integers(const Array *array, Error *error);
/* As h5py's booleans: all but 0 is true. */
Array *array_as_booleans(const Array *array, Error *error);
/* A last axis of UTF-16 or UTF-32 code units becomes one string in UTF-8. */
Array *array_join_characters(const Array *array, Error *error);
/* A last axis of single characters becomes the length of a string. */
Array *array_join_bytes(const Array *characters, Error *error);
/* A sequence of bytes or of UTF-32 code units becomes a string. */
Array *array_sequences_as_text(const Array *array, Error *error);

/* Missing where the mask, of the same shape, is not 0, and where it already was. */
Array *array_mask(const Array *array, const Array *mask, Error *error);
/* Missing where a string is `text`. */
Array *array_mask_text(const Array *array, const char *text, Error *error);
/* The same for any of `texts`, which end with NULL. */
Array *array_mask_texts(const Array *array, char *const *texts, Error *error);

#define MAX_MARKERS 32
#define UNLIMITED_RANGES .range = {-INFINITY, INFINITY}, .scaled_range = {-INFINITY, INFINITY}

/* How stored numbers stand for others. A long double holds every 64-bit integer. */
typedef struct {
    long double factor, offset;
    long double markers[MAX_MARKERS];      /* stored values that are missing; NaN marks any NaN */
    long double range[2], scaled_range[2]; /* So is what lies outside, before and after scaling. */
    size_t marker_count;
    NumberKind kind; /* of value * factor + offset; NUMBER_OTHER keeps the stored value */
    bool masks;      /* Without it, no value is missing. */
} Packing;

Array *array_unpack(const Array *array, const Packing *packing, Error *error);

typedef struct {
    double factor, offset;
    double divisor; /* of the product, unless it is 0 */
    bool is_single; /* The result is a float32. */
} Scaling;

/* value * factor + offset. `factors`, unless NULL, has the same shape and multiplies `factor`. */
Array *array_scale(const Array *array, const Scaling *scaling, const Array *factors, Error *error);

/* How stored numbers become ticks: value * `ticks_in_unit` + `first_tick`. */
typedef struct {
    TimeScale scale;
    int64_t ticks_in_unit, first_tick;
    /* If not 0, whole numbers count months from `first_date`, and `ticks_in_unit` is for a day. */
    unsigned months_in_unit;
    Date first_date;
    int64_t most_seconds; /* If not 0, a time that is further from the epoch is out of range. */
    bool counts_leap_seconds;
    bool is_duration;
    bool is_timeval; /* The numbers have seconds in the upper half and microseconds in the lower. */
} Clock;

/* NaN and the least int64 are missing. A float is the roundest time that rounds back to it, or else
 * the nearest microsecond. */
Array *array_as_times(const Array *array, const Clock *clock, Error *error);
/* The same for sequences of whole numbers, or of arrays of them, that count instants. */
Array *array_as_time_sequences(const Array *array, const Clock *clock, Error *error);

/* Arrays that are stored in several. */

/* The label that each code picks from a 1-D array. A code of -1 is missing. */
Array *array_lookup(Job *job, const Array *codes, const Array *labels, Error *error);
/* The same, but never as a category, so that numbers compare as numbers. */
Array *array_gather(const Array *codes, const Array *labels, Error *error);
/* The same values as a category, if they are few enough, so that each is printed only once. */
Array *array_categorize(Job *job, const Array *array, Error *error);
/* Row N is the list of values from `ends[N - 1]` up to `ends[N]`, along their first axis. */
Array *array_ragged(const Array *values, const Array *ends, Error *error);

/* Collects the columns of a table. Several may be parts of one array, which is then read once. */
typedef struct {
    GArray *blocks, *parts;
    GHashTable *block_numbers;
} Columns;

void columns_clear(Columns *columns);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Columns, columns_clear)

/* Axes past those of the table make a column like `w[0],w[1]`. */
void columns_add(Columns *columns, const char *name, const Array *array);
/* What lies at `offset` in the bytes that `array` has for one row. */
void columns_add_part(Columns *columns, const char *name, const Array *array, const Type *type,
                      size_t offset);
/* Each array must start with the axes of `shape`. ENOENT if there are no columns. */
Array *columns_join(const Columns *columns, const Shape *shape, Error *error);

/* Pickles. Their values read as text that may be missing. */

/* The NumPy array in the first element of a dataset, which must have as many elements as `shape`.
 * It is parsed whole, when it is first read. */
Array *array_of_pickled(const Object *dataset, const Shape *shape, Error *error);
/* The shape that the pickle itself gives. */
bool pickled_shape(Job *job, const Object *dataset, Shape *shape, Error *error);
/* Each element of `array`, which is that of `dataset`, is a pickle of its own. */
Array *array_unpickle_each(const Array *array, const Object *dataset, Error *error);

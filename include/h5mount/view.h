/* The bytes of a file in the mount: what they are, how many, and reading them. */
#pragma once

#include "h5mount/step.h"

#include <sys/uio.h>

typedef struct Content Content;
typedef struct Opening Opening;

/* What a view can do. A new one is a file in view/ that defines a View, and a row of VIEWS. */
typedef struct {
    const char *name, *suffix;
    /* ENOENT if the array has no such view. */
    Content *(*open)(const Opening *opening, Error *error);
    ValueForm form;
    bool takes_rows;    /* a table, and not the values with their axes */
    bool takes_sieve;   /* It can go through rows that have not been counted. */
    bool shows_name;    /* the subject's */
    bool shows_indices; /* after @index */
    bool draws;
    bool is_binary; /* so it is not written to a terminal */
    bool describes; /* the subject. Without steps it gets no array, and any object has it. */
} View;

/* In the order in which they are listed. */
/* clang-format off */
#define VIEWS(ROW) \
    ROW(CSV, csv) \
    ROW(RAW, raw) \
    ROW(TSV, tsv) \
    ROW(NPY, npy) \
    ROW(META, meta) \
    ROW(BARE, bare) \
    ROW(TXT, txt) \
    ROW(PNG, png) \
    ROW(SVG, svg) \
    ROW(PARQUET, parquet) \
    ROW(MTX, mtx)
/* clang-format on */
#define DECLARE_VIEW(NAME, name) extern const View name##_view;
#define NUMBER_VIEW(NAME, name) VIEW_##NAME,
VIEWS(DECLARE_VIEW)
typedef enum { VIEWS(NUMBER_VIEW) VIEW_KIND_COUNT } ViewKind;

/* `views=` also takes this, for a group's table. */
#define LISTED_TABLE (1U << VIEW_KIND_COUNT)

const View *view_of(ViewKind kind);
/* Whether an object of that kind can have the view. It may yet be absent for its type. */
bool view_suits(const View *view, ObjectKind kind);

/* The size of a file that cannot be read. tar would not even open an empty one, and so miss the
 * error. */
#define UNREADABLE_SIZE 1

typedef struct ContentOps ContentOps;

typedef enum {
    CONTENT_DIRECT,   /* Its size is known, and any of its bytes can be copied out. */
    CONTENT_MEASURED, /* It is made in pieces, whose lengths have to be measured. */
    CONTENT_PLACED,   /* It is made in pieces, whose places follow from its type and shape. */
    CONTENT_FAULTY,   /* It has a name, and gives an error when it is opened. */
} ContentKind;

/* How many members a join or `.values` leaves out. */
typedef struct {
    unsigned by_name;
    const char *reason; /* for those */
    unsigned others;    /* They lack what is joined, or cannot be read. */
} LeftOut;

/* One view of one version of some data. It never changes. */
struct Content {
    Shared shared;
    ContentKind kind;
    const ContentOps *ops;
    Key id;
    Key lasting_id; /* Unlike `id`, it is the same in every mount, and leaves out the sources. */
    Key data;       /* the same for all views of the same data */
    SourceSet sources;
    char *fault;           /* why a faulty content cannot be read */
    uint64_t size;         /* only a guess, if it has to be measured */
    struct timespec mtime; /* the newest of its sources' */
    uint64_t piece_count;  /* of a measured or placed content */
    uint64_t unit_count;   /* Measuring is done in this many independent steps. */
    uint64_t value_bytes;  /* what they have to read */
    uint64_t cost;         /* the bytes that must be decoded for that, which may be far more */
    uint64_t sample_cost;  /* the same for content_sample() */
    bool is_resident;      /* Its values are at hand. */
    LeftOut left_out;
    bool reads_ahead;
    bool is_scarce; /* Its bytes come so slowly that a few at once are better than a wait. */
};
DEFINE_SHARED(Content)

/* A text view of a group is its table. Gives ENOENT if there is no such view or selection; what
 * exists but cannot be read gives a content with a fault. See job_afford() for a job that is
 * in a hurry. */
Content *content_open(Job *job, const Subject *subject, ViewKind view, const char *steps,
                      Error *error);
/* Tells what the steps start from apart from all else in its file, and is the same in every mount.
 */
uint64_t content_number(Job *job, const Subject *named, ViewKind kind, const char *steps);
Content *content_of_file(const SourceFile *file);

/* NOT_SET unless it is known without reading a source. */
uint64_t content_known_size(Job *job, const Content *content, bool looks_on_disk);
/* These two are for a content whose size is not known. A sample gives an estimate, or leaves `size`
 * alone if the view cannot be sampled. */
bool content_measure(Job *job, Content *content, uint64_t *size, Error *error);
bool content_sample(Job *job, Content *content, uint64_t *size, Error *error);
/* Keeps a size that is known in `index_dir`, however quickly it was found. */
void content_keep_size(const Content *content);
/* Of a content that is not empty. */
bool content_last_byte(Job *job, const Content *content, uint8_t *byte, Error *error);
/* Whether it has so few values, and they are so cheap, that it is always measured. */
bool content_is_small(const Content *content);
/* The percentage measured so far. */
unsigned content_progress(const Content *content);

typedef struct Stream Stream;
DEFINE_SHARED(Stream)

typedef enum {
    STREAM_MEASURED,   /* Opening it measures it. */
    STREAM_UNMEASURED, /* The reader does not rely on a size. */
} StreamMode;

Stream *stream_open(Job *job, Content *content, StreamMode mode, Error *error);

/* What takes the bytes that are made ahead of a reader. A kind embeds it in its own. */
typedef struct PieceSink PieceSink;
struct PieceSink {
    Shared shared;
    /* One worker at a time calls it, with rising offsets, also just after the stream is closed. */
    void (*take)(PieceSink *sink, uint64_t offset, const uint8_t *bytes, size_t length);
};

/* Call it before the first read. The sink gets nothing of a content that is not made in pieces. */
void stream_push_to(Stream *stream, const PieceSink *sink);
/* How far an unmeasured text has been made. */
uint64_t stream_bytes_made(const Stream *stream);
/* About how much of it has been read, as a percentage. */
unsigned stream_progress(const Stream *stream, uint64_t offset);
/* NOT_SET until it has been measured, or read to the end. */
uint64_t stream_size(const Stream *stream);
/* Ends the read-ahead, and drops the caller's reference. */
void stream_close(Stream *stream);

#define MAX_SLICES 32

/* Bytes that stay valid until they are cleared. Zero-initialise. */
typedef struct {
    size_t count;
    struct iovec parts[MAX_SLICES];
    void *owners[MAX_SLICES];
} Slices;

size_t slices_length(const Slices *slices);
void slices_clear(Slices *slices);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Slices, slices_clear)

typedef enum {
    READ_WHOLE, /* It gives fewer bytes than asked for only at the end. */
    READ_SOON,  /* Where bytes are costly, it would rather give few than wait. */
} ReadMode;

/* After a failure, `slices` holds the sound bytes that come before it. Any number of threads may
 * call it. */
bool stream_read(Job *job, Stream *stream, uint64_t offset, size_t length, ReadMode mode,
                 Slices *slices, Error *error);

/* The facts of a dataset that user.h5.NAME gives, ending with NULL. */
extern const char *const dataset_facts[];
/* ENODATA if the object has no such fact. Any other failure is transient. */
bool dataset_put_fact(Job *job, const Subject *subject, const char *steps, const char *name,
                      Buffer *out, Error *error);

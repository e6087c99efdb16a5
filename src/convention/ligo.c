/* The series of LIGO's open data and of GWpy, whose attributes give the start and the spacing of
 * the first axis. */
#include "conventions.h"

#include <math.h>

typedef struct {
    const char *start, *spacing, *units;
} Spelling;

static const Spelling spellings[] = {{"Xstart", "Xspacing", "Xunits"}, {"x0", "dx", "xunit"}};

/* NaN unless it is one number. GWpy writes an exact GPS time as text. */
static double lone_number(Study *study, const Subject *dataset, const char *name) {
    const Values *values = study_values(study, dataset, name);
    const char *text = study_text(study, dataset, name);
    if (!text)
        return values && values_count(values) == 1 ? values_number(values, 0) : NAN;
    char *end = NULL;
    double number = g_ascii_strtod(text, &end);
    return *text && !*end ? number : NAN;
}

/* Other programs have an `x0` and a `dx` too, and their x may be any axis of a grid. Only the
 * attribute for its units shows that it is the first. GWpy keeps an uneven axis in `xindex`. */
static const Spelling *spelling_of(Study *study, const Subject *dataset) {
    unsigned rank = is_dataset(dataset) ? dataset->object->description.shape.rank : 0;
    for (size_t i = 0; rank > 0 && i < G_N_ELEMENTS(spellings); i++) {
        double spacing = lone_number(study, dataset, spellings[i].spacing);
        if (isfinite(spacing) && spacing != 0 &&
            isfinite(lone_number(study, dataset, spellings[i].start)) &&
            (rank == 1 || study_has(study, dataset, spellings[i].units)) &&
            !study_has(study, dataset, "xindex"))
            return &spellings[i];
    }
    return NULL;
}

static Coordinate first_axis(Study *study, const Subject *dataset, const Spelling *spelling,
                             uint64_t length) {
    static const char *const seconds[] = {"s", "second", "seconds", NULL};
    const char *units = study_text(study, dataset, spelling->units);
    bool is_time = units && g_strv_contains(seconds, units);
    Scaling scaling = {.factor = lone_number(study, dataset, spelling->spacing),
                       .offset = lone_number(study, dataset, spelling->start)};
    Array *steps = MAKE(study, array_range(0, 1, length));
    return (Coordinate){.name = is_time ? "time" : "x",
                        .units = is_time ? "s" : (char *)units,
                        .sense = is_time ? SENSE_TIME : SENSE_NONE,
                        .values = MAKE(study, array_scale(steps, &scaling, NULL, study->error))};
}

static Array *open_series(Study *study, const Subject *dataset) {
    const Spelling *spelling = spelling_of(study, dataset);
    Array *array = study_open(study, dataset);
    if (!spelling || !array)
        return NULL;
    Labels *labels = study_labels(study, "value");
    study_label_axis(study, labels, array, 0,
                     first_axis(study, dataset, spelling, array->shape.dims[0]));
    for (unsigned axis = 1; axis < array->shape.rank; axis++)
        study_label_axis(study, labels, array, axis, (Coordinate){0});
    return MAKE(study, array_with_labels(array, labels, study->error));
}

static bool claim(Study *study, const Subject *subject, Meaning *meaning) {
    meaning->open = open_series;
    return spelling_of(study, subject);
}

const Convention ligo_convention = {"LIGO", .claim = claim};

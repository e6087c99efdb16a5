/* The frames of a detector, whose gaps and bad pixels are missing. A gap holds the greatest value
 * of the type, and `pixel_mask` in the NXdetector group marks the rest. */
#include "nexus.h"

#include <math.h>

#define MASK_NAME "pixel_mask"
/* The upper bits only describe a pixel, and are no reason to reject it. */
#define REJECTING_BITS 0xFFFF

typedef struct {
    bool are_frames;
    const Subject *detector; /* NULL if the file does not tell which took them */
} Frames;

static bool has_class(Study *study, const Subject *group, const char *class) {
    return is_group(group) && study_says(study, group, "NX_class", class);
}

/* Whether it is `stem`, or that with a number, like `data_000001`. */
static bool is_one_of(const char *name, const char *stem) {
    const char *rest = name && g_str_has_prefix(name, stem) ? name + strlen(stem) : "x";
    return !*rest || (*rest == '_' && rest[1] && !rest[1 + strspn(rest + 1, "0123456789")]);
}

static GPtrArray *new_list(Study *study) {
    return study_own(study, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
}

static void add_children_of_class(Study *study, const Subject *group, const char *class,
                                  GPtrArray *found) {
    const Listing *listing = study_listing(study, group);
    for (size_t i = 0; listing && i < listing->count; i++) {
        const Subject *child = listing->links[i].kind == LINK_EXTERNAL
                                   ? NULL
                                   : nexus_sound_child(study, group, listing->links[i].name);
        if (has_class(study, child, class))
            g_ptr_array_add(found, (void *)child);
    }
}

/* Dectris keeps the mask in a group of its own. Some writers leave one number in place of none. */
static GPtrArray *masks_of(Study *study, const Subject *detector) {
    GPtrArray *masks = new_list(study);
    const Subject *holder = study_has_child(study, detector, MASK_NAME)
                                ? detector
                                : nexus_sound_child(study, detector, "detectorSpecific") ?: detector;
    const Listing *listing = study_listing(study, holder);
    for (size_t i = 0; listing && i < listing->count; i++) {
        const char *name = listing->links[i].name;
        const Subject *mask = is_one_of(name, MASK_NAME) ? study_child(study, holder, name) : NULL;
        if (mask && is_dataset(mask) && shape_elements(&mask->object->description.shape) > 1)
            g_ptr_array_add(masks, (void *)mask);
    }
    return masks;
}

static bool ends_with_shape(const Shape *shape, const Shape *end) {
    return end->rank <= shape->rank && memcmp(shape->dims + shape->rank - end->rank, end->dims,
                                              end->rank * sizeof *end->dims) == 0;
}

static bool could_have_taken(Study *study, const Subject *detector, const Subject *dataset) {
    const GPtrArray *masks = masks_of(study, detector);
    const Subject *mask = masks->len > 0 ? masks->pdata[0] : NULL;
    return !mask ||
           ends_with_shape(&dataset->object->description.shape, &mask->object->description.shape);
}

/* Dectris numbers the parts of a series, and says in each which images it holds. */
static bool is_part_of_series(Study *study, const Subject *dataset) {
    return study_has(study, dataset, "image_nr_low");
}

/* In an NXdata group they are a link to a detector's `data`. NXmx lets a detector have none, and
 * then it is the one whose mask fits. */
static Frames frames_in_plot(Study *study, const Subject *dataset) {
    GPtrArray *instruments = new_list(study);
    GPtrArray *detectors = new_list(study);
    add_children_of_class(study, dataset->parent->parent, "NXinstrument", instruments);
    for (unsigned i = 0; i < instruments->len; i++)
        add_children_of_class(study, instruments->pdata[i], "NXdetector", detectors);
    bool is_part = is_part_of_series(study, dataset);
    bool is_numbered = is_one_of(dataset->name, "data") && !is_named(dataset, "data");
    GPtrArray *likely = new_list(study);
    for (unsigned i = 0; i < detectors->len; i++) {
        const Subject *detector = detectors->pdata[i];
        const Subject *own = nexus_sound_child(study, detector, "data");
        if (own &&
            key_equal(own->key, object_key(dataset->file, dataset->object->description.address)))
            return (Frames){true, detector};
        if ((is_part || is_numbered || (!own && is_named(dataset, "data"))) &&
            could_have_taken(study, detector, dataset))
            g_ptr_array_add(likely, (void *)detector);
    }
    return (Frames){is_part || likely->len > 0, likely->len == 1 ? likely->pdata[0] : NULL};
}

static Frames frames_of(Study *study, const Subject *dataset) {
    const Description *description = &dataset->object->description;
    if (description->shape.rank < 2 || !description->type || !type_is_number(description->type))
        return (Frames){0};
    if (has_class(study, dataset->parent, "NXdetector"))
        return (Frames){is_one_of(dataset->name, "data"), dataset->parent};
    return has_class(study, dataset->parent, "NXdata") &&
                   (is_one_of(dataset->name, "data") || nexus_is_main_signal(study, dataset))
               ? frames_in_plot(study, dataset)
               : (Frames){0};
}

/* In the bytes of a camera 255 is white, so they have gaps only with a mask or in a series. */
static bool has_gaps(Study *study, const Subject *dataset, const GPtrArray *masks) {
    const Type *type = dataset->object->description.type;
    return type->class == TYPE_INTEGER && type->number.kind != NUMBER_OTHER &&
           (type->size > 1 || masks->len > 0 || is_part_of_series(study, dataset));
}

bool nexus_is_frames(Study *study, const Subject *dataset) {
    Frames frames = frames_of(study, dataset);
    if (!frames.are_frames)
        return false;
    const GPtrArray *masks = masks_of(study, frames.detector);
    return study->has_failed || masks->len > 0 || has_gaps(study, dataset, masks);
}

/* A dataset that says which of its values are missing is taken at its word. */
static Array *without_gaps(Study *study, const Subject *dataset, Array *stored, bool are_marked) {
    Array *decoded =
        MAKE(study, array_decode_values(study->job, stored, dataset, DECODE_MARKED, study->error));
    if (!decoded || !are_marked || !type_equal(decoded->type, stored->type))
        return decoded;
    int bits = (int)stored->type->size * CHAR_BIT - stored->type->number.is_signed;
    Packing rules = {UNLIMITED_RANGES, .markers = {ldexpl(1, bits) - 1}, .marker_count = 1,
                     .kind = NUMBER_OTHER, .masks = true};
    return MAKE(study, array_unpack(decoded, &rules, study->error));
}

static bool to_rejections(const void *unused G_GNUC_UNUSED, const Batch *batch,
                          Error *error G_GNUC_UNUSED) {
    for (size_t i = 0; i < batch->count; i++) {
        int64_t bits = 0;
        memcpy(&bits, batch->in + i * batch->from->size, sizeof bits);
        batch->out[i] = (bits & REJECTING_BITS) != 0;
    }
    return true;
}

/* The mask has the last axes of the frames, or all of them. That of canSAS `may_be_flat`. */
static Array *without_masked(Study *study, Array *frames, const Subject *mask, bool may_be_flat) {
    const Array *stored = study_open(study, mask);
    if (study->has_failed)
        return NULL;
    if (may_be_flat && frames->shape.rank > 1 && stored->shape.rank == 1 &&
        stored->shape.dims[0] == shape_elements(&frames->shape)) {
        const Array *positions = MAKE(study, array_positions(&frames->shape));
        stored = MAKE(study, array_gather(positions, stored, study->error));
    }
    if (!stored || !ends_with_shape(&frames->shape, &stored->shape))
        return study_refuse(study, "%s has another shape than a frame", mask->name);
    int axes[MAX_RANK];
    for (unsigned own = 0; own < stored->shape.rank; own++)
        axes[own] = (int)(frames->shape.rank - stored->shape.rank + own);
    g_autoptr(Type) flag = type_new_number(NUMBER_U8);
    const Array *bits = MAKE(study, array_as_integers(stored, study->error));
    const Array *rejections = MAKE(study, array_convert(bits, flag, to_rejections, NULL));
    const Array *spread = MAKE(study, array_broadcast(rejections, axes, &frames->shape));
    return MAKE(study, array_mask(frames, spread, study->error));
}

Array *nexus_mask_pixels(Study *study, const Subject *dataset, Array *stored) {
    Frames frames = frames_of(study, dataset);
    GPtrArray *masks = masks_of(study, frames.are_frames ? frames.detector : NULL);
    bool are_marked = frames.are_frames && has_gaps(study, dataset, masks);
    /* NXcanSAS names the mask of its signal in an attribute of the group. */
    const Subject *named =
        study_has(study, dataset->parent, "canSAS_class") && nexus_is_main_signal(study, dataset)
            ? study_child(study, dataset->parent, study_text(study, dataset->parent, "mask"))
            : NULL;
    if (named)
        g_ptr_array_add(masks, (void *)named);
    Array *array =
        are_marked || masks->len > 0 ? without_gaps(study, dataset, stored, are_marked) : stored;
    for (unsigned i = 0; i < masks->len; i++)
        array = without_masked(study, array, masks->pdata[i], named && masks->pdata[i] == named);
    return array;
}

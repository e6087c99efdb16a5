/* Groups, datasets, links and attributes, as the front knows them. All of it is cached. */
#pragma once

#include "h5mount/budget.h"
#include "h5mount/description.h"
#include "h5mount/pickle.h"
#include "h5mount/source.h"

typedef struct {
    Shared shared;
    SourceFile *file;
    Description description;
    Key key;               /* object_key() of its file and address */
    bool lacks_attributes; /* If so, no reader need be asked for their names. */
} Object;
DEFINE_SHARED(Object)

/* Damage gives an object with a fault. NULL is for failures that say nothing about the file. */
Object *object_get(Job *job, const SourceFile *file, uint64_t address, Error *error);
/* For one who goes through a large group more than once, and cannot count on the cache: at most
 * MOST_NOTE_BYTES from which object_recall() puts an object at hand again without a reader. It is
 * NULL unless the object was described along with others. */
#define MOST_NOTE_BYTES 512
GBytes *object_note(const Object *object);
void object_recall(const SourceFile *file, GBytes *note);
/* A dataset, as if it had the type that a Description has encoded. */
Object *object_get_as(Job *job, const Object *dataset, const Buffer *encoded_type, Error *error);
Key object_key(const SourceFile *file, uint64_t address);
/* What the values of a dataset take in its file. For a chunked one, that goes through its index. */
bool dataset_stored_bytes(Job *job, const Object *dataset, uint64_t *bytes, Error *error);
/* Fails with the object's fault, if it has one. */
bool object_check(const Object *object, Error *error);

/* One request, the survey, gives most of what is asked here about a small file. This makes it
 * before it is needed, and returns false if the storage was slow or failed. */
bool survey_ahead(Job *job, const SourceFile *file);
/* The same for a few tiny SourceFiles, which one reader takes in a row. */
void survey_together(Job *job, const GPtrArray *files);
/* These two ask no reader, and are false for a file that has no survey in the cache. A closed file
 * names no other, so all that it shows follows from its own version. */
bool survey_was_quick(const SourceFile *file);
bool survey_found_closed(const SourceFile *file);

typedef struct {
    Shared shared;
    SourceFile *file;
    uint64_t address;
    bool is_whole; /* Otherwise it holds at most the one link that was asked for. */
    Room room;     /* Only a large one counts there. */
    Buffer strings;
    size_t count;
    Link *links;     /* in the order of a listing */
    size_t *by_name; /* positions in `links`; NULL if that is their order */
    /* The batch of descriptions that was last missed, and how often in a row. Only a hint. */
    atomic_size_t missed_batch, miss_count;
} Listing;
DEFINE_SHARED(Listing)

Listing *listing_get(Job *job, const Object *group, Error *error);
/* A listing in which to find that name. It takes no longer for a large group than for a small. */
Listing *listing_for_name(Job *job, const Object *group, const char *name, Error *error);
const Link *listing_find(const Listing *listing, const char *name);
/* The `rank`th link by name, or NULL past the last; and the rank of the first not before `name`. */
const Link *listing_by_name(const Listing *listing, size_t rank);
size_t listing_rank(const Listing *listing, const char *name);
/* For a caller that is going through the links: has the neighbours of this one described at once,
 * and the next ones in the background. */
void listing_prepare(Job *job, const Listing *listing, size_t position);

/* Where a link leads, through any others. `passed`, unless NULL, gains the files
 * on the way. */
Object *link_follow(Job *job, const Listing *listing, const Link *link, SourceSet *passed,
                    Error *error);
/* The same for an HDF5 path from the root of a file. */
Object *object_find(Job *job, const SourceFile *file, const char *path, SourceSet *passed,
                    Error *error);

typedef struct {
    Shared shared;
    Buffer strings;
    size_t count;
    const char **names; /* sorted */
    /* So many more follow, sorted too. The file does not store them, so they are never shown: they
     * say in netCDF-4's terms what another format says in its own. */
    size_t implied_count;
} AttributeNames;
DEFINE_SHARED(AttributeNames)

typedef struct {
    Shared shared;
    Values values;
} Attribute;
DEFINE_SHARED(Attribute)

AttributeNames *attribute_names_get(Job *job, const Object *object, Error *error);
/* ENODATA if the object has none of that name. */
Attribute *attribute_get(Job *job, const Object *object, const char *name, Error *error);

/* The same, but each reference reads as `#` and the address of its target. */
Attribute *attribute_get_addresses(Job *job, const Object *object, const char *name, Error *error);
bool attribute_names_hold(const AttributeNames *names, const char *name);
/* Only attribute_get_addresses() gives an implied attribute. */
bool attribute_names_imply(const AttributeNames *names, const char *name);
/* The object in that file that such a reference points to. EIO if it is null or of another kind. */
Object *object_of_reference(Job *job, const SourceFile *file, const uint8_t *slot,
                            const uint8_t *heap, Error *error);

/* A pickle that a reader has parsed. It never changes. */
typedef struct {
    Shared shared;
    Buffer message;
    Pickle pickle;
} Unpickled;
DEFINE_SHARED(Unpickled)

/* Parses `bytes` or, if `length` is 0, the first element of `holder`. The result is not cached. */
Unpickled *unpickle(Job *job, const Object *holder, const uint8_t *bytes, size_t length,
                    Error *error);

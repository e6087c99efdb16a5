/* Subjects that show one HDF5 object as it is stored. */
#include "h5mount/subject.h"

static void subject_clear(void *self) {
    shared_unref(((Subject *)self)->object);
}

Subject *subject_of_object(const Object *object) {
    Subject *subject = shared_new(sizeof *subject, subject_clear);
    subject->key = object_key(object->file, object->description.address);
    subject->object = shared_ref(object);
    return subject;
}

Array *subject_open_array(Job *job, const Subject *subject, const ColumnChoice *choice,
                          SourceSet *sources, Error *error) {
    if (subject->object->description.kind == OBJECT_GROUP)
        return table_new(job, subject->object, choice->fields, choice->is_decoded, sources, error);
    return dataset_open(job, subject->object, sources, error);
}

/* The subject of `.table.csv`: the 1-D datasets of a group, side by side. */
#include "h5mount/subject.h"

static bool open_table(Job *job, const Subject *subject, const ColumnChoice *choice,
                       SourceSet *sources, Selection *selection, Error *error) {
    return selection_take(selection,
                          table_new(job, subject->object, choice->fields, choice->decoding, sources,
                                    &selection->schema.omitted, error));
}

Subject *subject_of_table(const Subject *group) {
    static const SubjectOps ops = {.open = open_table};
    Subject *table = subject_new(sizeof(Subject), subject_clear, &ops, group->object, group->parent,
                                 group->name);
    table->key = key_with_text(table->key, "table");
    table->is_table = true;
    return table;
}

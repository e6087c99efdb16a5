/* The subjects that show what conventions claim.
 *
 * What an object means can depend on where it was found: the same dataset is a plain one under
 * /detector and a signal with axes under /data. So an interpreted subject is keyed by its path. */
#include "conventions.h"
#include "h5mount/cache.h"

#define NEARBY_CHILDREN 24
#define NEARBY_DEPTH 3

typedef struct {
    Subject subject;
    Meaning meaning;            /* with its own copies of the texts */
    GHashTable *member_numbers; /* from 1, by name; NULL if the members have no names */
    const Convention *unpacker; /* It shows the stored values as this unpacks them; or NULL. */
} Interpreted;

static void interpreted_clear(void *self) {
    Meaning *meaning = &((Interpreted *)self)->meaning;
    subject_clear(self);
    g_free((char *)meaning->fault);
    g_free((char *)meaning->name);
    g_clear_pointer(&((Interpreted *)self)->member_numbers, g_hash_table_unref);
    g_strfreev(meaning->member_names);
}

static const Meaning *meaning_of(const Subject *subject) {
    static const Meaning as_stored;
    return subject->is_interpreted ? &((const Interpreted *)subject)->meaning : &as_stored;
}

static bool open_values(Job *job, const Subject *subject, const ColumnChoice *choice,
                        SourceSet *sources, Selection *selection, Error *error) {
    const Meaning *meaning = meaning_of(subject);
    source_set_add(sources, subject->file);
    if (meaning->fault)
        return fail(error, EIO, "%s", meaning->fault);
    g_auto(Study) study = {.job = job,
                           .sources = sources,
                           .fields = choice->fields,
                           .keys = choice->keys,
                           .needed = choice->needed,
                           .wants_weights = choice->wants_weights,
                           .schema = &selection->schema,
                           .error = error};
    Array *array = meaning->open(&study, subject);
    /* A convention that makes nothing leaves what is stored. */
    if (!study.has_failed && !array) {
        const Convention *unpacker = ((const Interpreted *)subject)->unpacker;
        g_autoptr(Subject) stored = subject_as_stored(subject);
        if (!subject_open(job, stored, choice, sources, selection, error))
            return false;
        array = unpacker ? unpacker->unpack(&study, subject, selection->array) : selection->array;
    }
    return !study.has_failed && selection_take(selection, shared_ref(array));
}

typedef struct {
    Children children;
    Children *stored; /* NULL for the members of a convention */
} Interpretations;

static void interpretations_clear(void *self) {
    shared_unref(((Children *)self)->parent);
    shared_unref(((Interpretations *)self)->stored);
}

static bool interpret_child(Job *job, Child *child, Error *error) {
    g_autoptr(Subject) stored = child->subject;
    if (!stored)
        return true;
    child->subject = subject_interpreted(job, stored, error);
    if (!child->subject)
        return false;
    child->is_unlisted = meaning_of(child->subject)->is_hidden;
    /* A symlink would lead to a place where the dataset may mean something else. */
    if (child->subject->convention && !is_group(stored))
        g_clear_pointer(&child->alias, g_free);
    return true;
}

static bool find_child(Job *job, const Children *children, const char *name, Child *child,
                       Error *error) {
    const Children *stored = ((const Interpretations *)children)->stored;
    if (!stored->ops->find(job, stored, name, child, error) || !interpret_child(job, child, error))
        return false;
    for (const Convention *const *each = all_conventions; *each; each++) {
        if (!(*each)->link_prefix || (child->name && !child->is_unlisted))
            continue;
        g_autofree char *link = g_strconcat((*each)->link_prefix, name, NULL);
        g_auto(Child) renamed = {0};
        if (!stored->ops->find(job, stored, link, &renamed, error) ||
            !interpret_child(job, &renamed, error))
            return false;
        if (renamed.subject && g_strcmp0(meaning_of(renamed.subject)->name, name) == 0) {
            child_clear(child);
            *child = (Child){.name = g_strdup(name), .subject = g_steal_pointer(&renamed.subject)};
        }
    }
    return true;
}

static bool child_at(Job *job, const Children *children, size_t position, Child *child,
                     Error *error) {
    const Children *stored = ((const Interpretations *)children)->stored;
    if (!stored->ops->at(job, stored, position, child, error) ||
        !interpret_child(job, child, error))
        return false;
    const char *name = child->subject ? meaning_of(child->subject)->name : NULL;
    if (name) {
        g_free(child->name);
        child->name = g_strdup(name);
    }
    return true;
}

static bool names_starting(Job *job, const Children *children, const char *start, GPtrArray *names,
                           Error *error) {
    const Children *stored = ((const Interpretations *)children)->stored;
    return !stored || stored->ops->names_starting(job, stored, start, names, error);
}

static Subject *interpreted_new(const Subject *stored, const char *convention,
                                const Meaning *meaning);

static bool member_at(Job *job, const Children *children, size_t position, Child *child,
                      Error *error) {
    const Subject *parent = children->parent;
    const Meaning *meaning = meaning_of(parent);
    g_auto(SourceSet) sources = {0};
    const char *name = meaning->member_names ? meaning->member_names[position] : NULL;
    g_auto(Study) study = {.job = job, .sources = &sources, .member_name = name, .error = error};
    const Subject *member = meaning->member(&study, parent, position);
    if (study.has_failed && is_transient(error))
        return false;
    child->name = name ? g_strdup(name) : g_strdup_printf("%zu", position + 1);
    g_autoptr(Subject) stored =
        subject_of_member((study.has_failed ? parent : member)->object, parent, child->name);
    stored->part = study.has_failed ? position + 1 : member->part;
    child->subject = study.has_failed ? interpreted_new(stored, parent->convention,
                                                        &(Meaning){.fault = error->text})
                                      : subject_interpreted(job, stored, error);
    return child->subject;
}

static bool find_member(Job *job, const Children *children, const char *name, Child *child,
                        Error *error) {
    const Meaning *meaning = meaning_of(children->parent);
    GHashTable *numbers = ((const Interpreted *)children->parent)->member_numbers;
    uint64_t number = numbers ? GPOINTER_TO_SIZE(g_hash_table_lookup(numbers, name)) : 0;
    if (!numbers && *name != '0')
        g_ascii_string_to_unsigned(name, 10, 1, MAX(meaning->member_count, 1), &number, NULL);
    return number == 0 || number > meaning->member_count ||
           member_at(job, children, number - 1, child, error);
}

static Children *open_children(Job *job, const Subject *subject, ChildrenUse use, Error *error) {
    static const ChildrenOps link_ops = {find_child, child_at, names_starting};
    static const ChildrenOps member_ops = {find_member, member_at, names_starting};
    const Meaning *meaning = meaning_of(subject);
    Children *stored = meaning->member ? NULL : subject_open_links(job, subject, use, error);
    if (!meaning->member && !stored)
        return NULL;
    Interpretations *own = shared_new(sizeof *own, interpretations_clear);
    own->stored = stored;
    own->children.ops = stored ? &link_ops : &member_ops;
    own->children.parent = shared_ref(subject);
    own->children.count = stored ? stored->count : meaning->member_count;
    return &own->children;
}

static Key key_of_path(const Subject *subject) {
    Key key = key_with_number(
        key_with_text(object_key(subject->file, subject->object->description.address),
                      subject->name ? subject->name : ""),
        2 * subject->part + subject->is_table);
    return subject->parent
               ? key_with_key(key, subject->parent->is_interpreted ? subject->parent->key
                                                                   : key_of_path(subject->parent))
               : key;
}

static uint64_t number_of_path(const Subject *subject) {
    return subject->parent
               ? stable_hash(number_of_path(subject->parent), subject->name ? subject->name : "")
               : 0;
}

static Subject *interpreted_new(const Subject *stored, const char *convention,
                                const Meaning *meaning) {
    static const SubjectOps directory_ops = {.open_children = open_children};
    static const SubjectOps values_ops = {.open = open_values};
    static const SubjectOps both_ops = {open_values, open_children};
    bool has_values = meaning->open || meaning->fault;
    bool has_links = is_group(stored) && !stored->is_table && stored->part == 0;
    Interpreted *own = subject_new(sizeof *own, interpreted_clear,
                                   !has_values                    ? &directory_ops
                                   : has_links || meaning->member ? &both_ops
                                                                  : &values_ops,
                                   stored->object, stored->parent, stored->name);
    Subject *subject = &own->subject;
    own->meaning = *meaning;
    own->meaning.fault = g_strdup(meaning->fault);
    own->meaning.name = g_strdup(meaning->name);
    char **names = own->meaning.member_names = g_strdupv(meaning->member_names);
    own->member_numbers = names ? g_hash_table_new(g_str_hash, g_str_equal) : NULL;
    for (size_t number = names ? meaning->member_count : 0; number > 0; number--)
        g_hash_table_insert(own->member_numbers, names[number - 1], GSIZE_TO_POINTER(number));
    subject->key = key_of_path(stored);
    subject->kind = has_values && !stored->is_table ? OBJECT_DATASET : OBJECT_GROUP;
    subject->part = stored->part;
    subject->is_table = stored->is_table;
    subject->is_interpreted = true;
    subject->convention = convention;
    subject->lists_directory = meaning->has_others;
    subject->link_count = 1;
    if (convention && (!has_links || meaning->member))
        subject->number = number_of_path(stored) + stored->number;
    return subject;
}

static void *interpret(Job *job, void *context, Error *error) {
    const Subject *stored = context;
    g_auto(SourceSet) sources = {0};
    for (const Convention *const *each = all_conventions;
         *each && (is_group(stored) || is_dataset(stored)); each++) {
        g_auto(Study) study = {.job = job, .sources = &sources, .error = error};
        Meaning meaning = {.open = stored->is_table ? (*each)->open_table : NULL};
        bool is_claimed = stored->is_table ? meaning.open && (!(*each)->has_table ||
                                                              (*each)->has_table(&study, stored))
                                           : (*each)->claim(&study, stored, &meaning);
        if (study.has_failed && is_transient(error))
            return NULL;
        if (is_claimed)
            return interpreted_new(stored, (*each)->name,
                                   study.has_failed ? &(Meaning){.fault = error->text} : &meaning);
    }
    return is_group(stored) ? interpreted_new(stored, NULL, &(Meaning){0}) : shared_ref(stored);
}

Subject *subject_interpreted(Job *job, const Subject *subject, Error *error) {
    static Cache cache = CACHE_INIT("interpreted subjects");
    if (subject->is_interpreted || subject_is_made(subject))
        return shared_ref(subject);
    return cache_get(job, &cache, key_of_path(subject), interpret, (void *)subject, error);
}

static Array *open_nothing(Study *study G_GNUC_UNUSED, const Subject *subject G_GNUC_UNUSED) {
    return NULL;
}

Subject *subject_unpacked(Job *job, const Subject *subject, Error *error) {
    g_auto(SourceSet) sources = {0};
    g_auto(Study) study = {.job = job, .sources = &sources, .error = error};
    const Convention *unpacker = subject->is_interpreted || subject_is_made(subject)
                                     ? NULL
                                     : convention_that_unpacks(&study, subject);
    if (study.has_failed && is_transient(error))
        return NULL;
    if (!unpacker)
        return shared_ref(subject);
    Subject *unpacked = interpreted_new(
        subject, unpacker->name,
        &(Meaning){.open = open_nothing, .fault = study.has_failed ? error->text : NULL});
    ((Interpreted *)unpacked)->unpacker = unpacker;
    unpacked->key = key_with_text(unpacked->key, "unpacked");
    unpacked->number = stable_hash(unpacked->number, "unpacked");
    return unpacked;
}

Subject *subject_as_stored(const Subject *subject) {
    if (!subject->is_interpreted)
        return shared_ref(subject);
    g_autoptr(Subject) stored = subject_of_member(subject->object, subject->parent, subject->name);
    return subject->is_table ? subject_of_table(stored) : g_steal_pointer(&stored);
}

Subject *subject_in_its_place(const Subject *subject) {
    if (subject->is_interpreted || subject->is_table || subject_is_made(subject))
        return shared_ref(subject);
    Subject *placed = subject_of_member(subject->object, subject->parent, subject->name);
    placed->key = key_with_text(key_of_path(subject), "stored");
    placed->number += number_of_path(subject);
    return placed;
}

bool subject_has_other_axes(const Subject *subject) {
    return meaning_of(subject)->has_other_axes;
}

static const char *convention_within(Job *job, const Subject *directory, unsigned depth,
                                     unsigned *left) {
    Error ignored;
    g_autoptr(Children) children =
        is_group(directory) && subject_has_few_links(job, directory)
            ? subject_open_children(job, directory, CHILDREN_IN_ORDER, &ignored)
            : NULL;
    const char *found = directory->convention;
    for (size_t i = 0; children && !found && i<children->count && * left> 0; i++) {
        g_auto(Child) child = {0};
        --*left;
        if (children->ops->at(job, children, i, &child, &ignored) && child.subject)
            found = child.subject->convention || depth == NEARBY_DEPTH
                        ? child.subject->convention
                        : convention_within(job, child.subject, depth + 1, left);
    }
    return found;
}

const char *convention_nearby(Job *job, const Subject *directory) {
    return convention_within(job, directory, 1, &(unsigned){NEARBY_CHILDREN});
}

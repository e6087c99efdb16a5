#include "files.h"

#include "datatype.h"
#include "parts.h"

#include <malloc.h>

#define KEPT_FILES 8
#define LARGE_CHUNK_BYTES MIB

static OpenFile kept[KEPT_FILES];
static uint64_t uses;
static bool is_release_due;

static void drop_object(OpenFile *file) {
    g_clear_pointer(&file->dataset, dataset_free);
    handle_clear(&file->object);
}

static void close_file(OpenFile *file) {
    drop_object(file);
    g_clear_pointer(&file->paths, g_hash_table_unref);
    g_clear_pointer(&file->large_groups, g_hash_table_unref);
    handle_clear(&file->id);
    g_clear_pointer(&file->classic, classic_header_free);
    file->format = NULL;
    file->last_use = 0;
}

OpenFile *files_open(const Request *request, const Format *format, Error *error) {
    OpenFile *file = kept;
    for (OpenFile *other = kept; other < kept + KEPT_FILES; other++) {
        if (other->format && other->version == request->files[0].version) {
            other->last_use = ++uses;
            return other;
        }
        if (other->last_use < file->last_use)
            file = other;
    }
    close_file(file);
    if (!format->open(file, request, error))
        return NULL;
    file->format = format;
    file->version = request->files[0].version;
    file->last_use = ++uses;
    return file;
}

hid_t files_object(OpenFile *file, uint64_t address, Error *error) {
    if (file->object > 0 && file->object_address == address)
        return file->object;
    drop_object(file);
    file->object_address = address;
    file->object = library_open_object(file->id, address);
    if (file->object < 0)
        library_explain(error, "cannot open the object");
    return file->object;
}

/* Variable-length values are read a part of a chunk at a time, so libhdf5 must keep the chunk that
 * it has decoded. The size of its cache can only be given when a dataset is opened. */
static bool reopen_to_keep_chunk(OpenFile *file, uint64_t address, Error *error) {
    g_auto(Handle) access = H5Pcreate(H5P_DATASET_ACCESS);
    H5Pset_chunk_cache(access, 1, MAX_CHUNK_BYTES, 1);
    drop_object(file);
    hobj_ref_t reference = address;
    file->object = H5Rdereference2(file->id, access, H5R_OBJECT, &reference);
    if (file->object < 0)
        return library_fail(error, "cannot open the object");
    file->dataset = dataset_new(file->object, error);
    return file->dataset;
}

static bool has_large_variable_chunks(const Dataset *dataset) {
    Error ignored;
    if (dataset->stage_count == 0 || dataset->chunk_bytes < LARGE_CHUNK_BYTES)
        return false;
    g_autoptr(Type) type = datatype_import(dataset->type_id, &ignored);
    return type && type->variable;
}

Dataset *files_dataset(OpenFile *file, uint64_t address, Error *error) {
    hid_t object = files_object(file, address, error);
    if (object < 0 || file->dataset)
        return object < 0 ? NULL : file->dataset;
    file->dataset = dataset_new(object, error);
    if (file->dataset && has_large_variable_chunks(file->dataset) &&
        !reopen_to_keep_chunk(file, address, error))
        return NULL;
    return file->dataset;
}

void files_replace_first(OpenFile *file) {
    file->last_use = 0;
}

void files_close_all(void) {
    for (size_t i = 0; i < KEPT_FILES; i++)
        close_file(&kept[i]);
    parts_release();
    H5garbage_collect();
    malloc_trim(0);
    is_release_due = false;
}

void files_release_soon(void) {
    is_release_due = true;
}

void files_release_if_due(void) {
    if (is_release_due)
        files_close_all();
}

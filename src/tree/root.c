#include "h5mount/settings.h"
#include "internal.h"

static Node *root;

Node *tree_root(void) {
    return root;
}

static bool check_source(Job *job, const SourceFile *file, Error *error) {
    if (!source_check_hdf5(file, error))
        return false;
    g_autoptr(Object) object = object_get(job, file, ROOT_ADDRESS, error);
    return object && object_check(object, error);
}

bool tree_start(Job *job, Error *error) {
    struct stat status;
    if (!path_stat(settings.source, &status, error))
        return false;
    bool is_directory = S_ISDIR(status.st_mode);
    g_autoptr(SourceFile) file = is_directory ? NULL : source_get(job, settings.source, error);
    if (!is_directory && !(file && check_source(job, file, error)))
        return false;
    root = node_intern(&(Node){.kind = is_directory ? NODE_HOST_DIRECTORY : NODE_GROUP,
                               .inode_number = 1,
                               .name = "",
                               .text = settings.source,
                               .place = place_of_host(&status, file)});
    return true;
}

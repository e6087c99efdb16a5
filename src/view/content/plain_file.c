/* The bytes of a host file: one that passes through, or `.source`. */
#include "../content.h"

static bool copy(Job *job G_GNUC_UNUSED, const Content *content, uint64_t offset, size_t length,
                 uint8_t *out, HeldPiece *held G_GNUC_UNUSED, Error *error) {
    const SourceFile *file = content->sources.files->pdata[0];
    g_auto(Descriptor) fd = source_open(file, error);
    if (fd < 0)
        return false;
    bool done = file_read_exactly(fd, offset, length, out, error);
    return source_verify(file, fd, error) && done;
}

Content *content_of_file(const SourceFile *file) {
    static const ContentOps ops = {.copy = copy};
    Content *content = content_new(sizeof *content, content_clear, &ops);
    source_set_add(&content->sources, file);
    content->id = content->data = file->version;
    content->mtime = file->status.st_mtim;
    content->size = (uint64_t)file->status.st_size;
    return content;
}

#include "h5mount/note.h"

#include "../content.h"

typedef struct {
    Content content;
    char text[];
} Note;

static bool copy(Job *job G_GNUC_UNUSED, const Content *content, uint64_t offset, size_t length,
                 uint8_t *out, HeldPiece *held G_GNUC_UNUSED, Error *error G_GNUC_UNUSED) {
    if (out)
        memcpy(out, ((const Note *)content)->text + offset, length);
    return true;
}

Content *content_of_note(Key about, const char *text, const SourceBundle *sources) {
    static const ContentOps ops = {.copy = copy};
    size_t length = strlen(text);
    Note *note = content_new(sizeof *note + length + 1, content_clear, &ops);
    Content *content = &note->content;
    memcpy(note->text, text, length + 1);
    source_set_add_bundle(&content->sources, sources);
    content->id = content->data =
        key_with_text(key_with_key(about, source_set_finish(&content->sources)), text);
    content->mtime = source_set_mtime(&content->sources);
    content->size = length;
    return content;
}

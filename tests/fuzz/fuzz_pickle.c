/* A pickle, and a reader's reply about one. Whatever is accepted must be printable. */
#include "fuzz.h"
#include "h5mount/text.h"
#include "reader/codec/unpickle.h"

static bool decode_and_print(const uint8_t *bytes, size_t length) {
    Pickle pickle;
    g_auto(Buffer) text = {0};
    if (!pickle_decode(&(Cursor){bytes, length, false}, &pickle))
        return false;
    pickle_put_text(&pickle, pickle_find(&pickle, pickle.root, "tz"), &text, &(Error){0});
    pickle_put_text(&pickle, pickle.root, &text, &(Error){0});
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    /* Random bytes never spell a name, so the calls that are known are put into the memo first. */
    static const char known[] =
        "cnumpy.core.multiarray\n_reconstruct\nq\001cnumpy\nndarray\nq\002cnumpy\ndtype\nq\003"
        "cnumpy.core.multiarray\nscalar\nq\004cnumpy.core.numeric\n_frombuffer\nq\005c_"
        "codecs\nencode\nq\006"
        "h\003(Vi1\ntRq\007h\003(VO8\ntRq\010h\003(VU1\ntRq\011h\001(h\002tR";
    g_auto(Buffer) input = {0};
    g_auto(Buffer) reply = {0};
    buffer_put_text(&input, known);
    buffer_put(&input, data, size);
    buffer_put_char(&input, '.');
    if (unpickle_bytes(input.data, input.length, &reply, &(Error){0}))
        g_assert(decode_and_print(reply.data, reply.length));
    decode_and_print(data, size);
    return 0;
}

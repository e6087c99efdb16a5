/* The protocol between the front and a reader: one request, then one reply.
 *
 * A reader opens no data file. Each request brings the descriptors that it needs, so any reader can
 * serve any request. Its command line is `h5mount-reader CPU_SECONDS`, the limit for one request;
 * past that it dies of SIGPROF. It exits when the socket closes. Its first message comes unasked:
 * one wire string that says what the kernel lacks of its sandbox, or is empty.
 */
#pragma once

#include "h5mount/buffer.h"
#include "h5mount/error.h"
#include "h5mount/file_format.h"
#include "h5mount/shape.h"

#define READER_SOCKET_FD 3
#define READER_WINDOW_FD 4   /* a memfd that both sides map */
#define READER_LIFELINE_FD 5 /* a pipe that only the front can write: its end kills the reader */
/* It holds a frame of 4 M pixels of 16 bits. A block that is larger than the window takes new
 * memory, whose page faults cost more than its decoding. */
#define MOST_WINDOW_BYTES (10 * MIB)
#define MAX_REQUEST_FILES 16
#define MAX_MESSAGE_FDS (MAX_REQUEST_FILES + 1)
#define MAX_DESCRIBED 256
#define FEW_LINKS 1024

/* A reply to REQUEST_LINKS starts with one of these. If a listing would take more memory than the
 * request's `heap_limit`, in the reader and the front together, an estimate of that follows. */
typedef enum { LINKS_ONE, LINKS_ALL, LINKS_TOO_LARGE } LinksReply;

/* The comments give the body of a good reply. */
typedef enum {
    /* A number that is 1 if all links follow, and then link_encode() of each, in any order. With a
     * name, a group of more than FEW_LINKS gives only the link of that name, if it has one. */
    REQUEST_LINKS,
    REQUEST_DESCRIBE, /* description_encode() for each address */
    /* A number, and then wire strings in any order, to the end. That many of the last are implied:
     * the file does not store them, and they can only be asked for by address. */
    REQUEST_ATTRIBUTE_NAMES,
    REQUEST_ATTRIBUTE, /* values_encode() */
    REQUEST_READ,      /* the heap, as bare bytes to the end */
    /* The pickle in `given` or, if that is empty, in the first element of the dataset, in the form
     * that pickle.h describes. */
    REQUEST_UNPICKLE,
    /* A number: what the values of a dataset take in the file. With a slab of one axis it is how
     * many chunks are written instead, and the corners of those that the slab numbers follow. */
    REQUEST_STORED_BYTES,
    REQUEST_SURVEY, /* see survey.h */
    /* For each corner of a chunk in `given`, as wire numbers: its offset and length in the file.
     * Both are 0 if it is not written, and the offset is NO_OFFSET if it cannot be found. */
    REQUEST_LOCATE,
    REQUEST_KIND_COUNT,
} RequestKind;

typedef struct {
    uint64_t version; /* equal versions are the same bytes, so an open file can be kept */
    bool growing;     /* a SWMR writer holds it */
    const char *name; /* of a later file: the text of the CAUSE_NEEDS_FILE that asked for it */
    bool is_salvaged; /* It is read even if it is cut short, or flagged by a writer that died. */
    /* For a file that is stored in several parts: part N has the addresses from N * part_span on.
     * It is 0 for any other. A reader that needs a later part sends a reply with CAUSE_NEEDS_PART
     * and its number, in the middle of the request. It gets one wire string back, which is empty if
     * the part's descriptor comes with it, and otherwise says why not. */
    uint64_t part_span;
    uint64_t bytes; /* of all parts together */
    FileFormat format;
} RequestFile;

/* Pointers are borrowed. */
typedef struct {
    RequestKind kind;
    /* The first holds the object; others hold targets of references. One descriptor each. */
    size_t file_count;
    RequestFile files[MAX_REQUEST_FILES];
    size_t address_count; /* 1, but for REQUEST_DESCRIBE */
    const uint64_t *addresses;
    const char *name; /* of an attribute or a link; for a read, the only variable-length fields that
                         are wanted, each between newlines */
    bool by_address;  /* A reference reads as `#ADDRESS`, which takes no search for a path. */

    /* REQUEST_READ packs the slab's elements in C order into the window or, if they exceed it, into
     * a memfd that comes as one more descriptor, which the reader unmaps before it replies. */
    Slab slab;
    size_t element_size;
    uint64_t heap_limit; /* on the variable-length data that is read, or 0 for the usual one */
    /* To describe or read the dataset as if it had this type, unless the length is 0. */
    const uint8_t *encoded_type;
    size_t encoded_type_length;
    /* The slab's stored elements, if the front has them and needs only the conversion. */
    const uint8_t *given;
    size_t given_length;
} Request;

void request_encode(const Request *request, Buffer *out);
/* `addresses` has room for MAX_DESCRIBED. */
bool request_decode(Cursor *cursor, Request *request, uint64_t *addresses);

/* Every reply starts with this. The body follows if `error.code` is 0. */
typedef struct {
    uint64_t chunks_decoded; /* stored chunks that this request read, whole or in part */
    uint64_t bytes_read;
    Error error;
} ReplyHead;

void reply_head_encode(const ReplyHead *head, Buffer *out);
bool reply_head_decode(Cursor *cursor, ReplyHead *head);

/* Sends `head` and then `body` (which may be NULL) as one message. False if the peer is gone. */
bool message_send(int socket, const Buffer *head, const Buffer *body, const int *fds,
                  size_t fd_count);
/* Replaces the contents of `message`. `fds` has room for MAX_MESSAGE_FDS, or is NULL to take none.
 * False if the peer is gone or breaks the framing. */
bool message_receive(int socket, Buffer *message, int *fds, size_t *fd_count);

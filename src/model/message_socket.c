/* Framing on a stream socket: an 8-byte length that carries the descriptors, then the bytes. */
#include "h5mount/message.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

typedef union {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(MAX_MESSAGE_FDS * sizeof(int))];
} Control;

static void advance(struct msghdr *message, size_t sent) {
    while (message->msg_iovlen > 0 && sent >= message->msg_iov->iov_len) {
        sent -= message->msg_iov->iov_len;
        message->msg_iov++;
        message->msg_iovlen--;
    }
    if (message->msg_iovlen > 0) {
        message->msg_iov->iov_base = (char *)message->msg_iov->iov_base + sent;
        message->msg_iov->iov_len -= sent;
    }
    message->msg_control = NULL;
    message->msg_controllen = 0;
}

bool message_send(int socket, const Buffer *head, const Buffer *body, const int *fds,
                  size_t fd_count) {
    uint64_t length = head->length + (body ? body->length : 0);
    struct iovec parts[] = {{&length, sizeof length},
                            {head->data, head->length},
                            {body ? body->data : NULL, body ? body->length : 0}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = G_N_ELEMENTS(parts)};
    Control control = {0};
    if (fd_count > 0) {
        message.msg_control = &control;
        message.msg_controllen = CMSG_SPACE(fd_count * sizeof(int));
        control.header.cmsg_len = CMSG_LEN(fd_count * sizeof(int));
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(control.bytes + CMSG_LEN(0), fds, fd_count * sizeof(int));
    }
    while (message.msg_iovlen > 0) {
        ssize_t sent = TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL));
        if (sent < 0)
            return false;
        advance(&message, (size_t)sent);
    }
    return true;
}

static bool receive_length(int socket, uint64_t *length, int *fds, size_t *fd_count) {
    Control control = {0};
    struct iovec part = {length, sizeof *length};
    struct msghdr message = {.msg_iov = &part,
                             .msg_iovlen = 1,
                             .msg_control = fds ? &control : NULL,
                             .msg_controllen = fds ? sizeof control : 0};
    ssize_t got = TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_WAITALL | MSG_CMSG_CLOEXEC));
    if (fds) {
        *fd_count = 0;
        if (got > 0 && message.msg_controllen > 0 && control.header.cmsg_type == SCM_RIGHTS) {
            *fd_count = MIN((control.header.cmsg_len - CMSG_LEN(0)) / sizeof(int), MAX_MESSAGE_FDS);
            memcpy(fds, control.bytes + CMSG_LEN(0), *fd_count * sizeof(int));
        }
    }
    return got == sizeof *length && !(message.msg_flags & MSG_CTRUNC);
}

bool message_receive(int socket, Buffer *message, int *fds, size_t *fd_count) {
    uint64_t length = 0;
    message->length = 0;
    if (!receive_length(socket, &length, fds, fd_count) || length > MAX_MESSAGE_BYTES)
        return false;
    buffer_reserve(message, length);
    while (message->length < length) {
        ssize_t got = TEMP_FAILURE_RETRY(
            recv(socket, message->data + message->length, length - message->length, 0));
        if (got <= 0)
            return false;
        message->length += (size_t)got;
    }
    return true;
}

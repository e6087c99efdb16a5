/* rclone mounts only what a server lists, and drops the query of a URL. So for the URL of one file
 * we are a server on the loopback, which lists that file and redirects to it. No data passes here.
 * Any user can connect, so only a request that has a random name is answered. */
#include "h5mount/file_io.h"
#include "remote.h"

#include <errno.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>

#define MOST_WAITING 64
#define LONGEST_REQUEST 8192
#define CLOSING "Connection: close\r\n\r\n"

static int listener = -1;
static char *directory, *listing, *facts, *redirection;

char *signpost_open(const Address *address, const Sample *sample, Error *error) {
    struct sockaddr_in place = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t length = sizeof place;
    uint64_t name[2];
    listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0 || bind(listener, (struct sockaddr *)&place, length) != 0 ||
        listen(listener, SOMAXCONN) != 0 ||
        getsockname(listener, (struct sockaddr *)&place, &length) != 0 ||
        getrandom(name, sizeof name, 0) != sizeof name)
        return fail_null(error, EXIT_OTHER, "cannot listen on the loopback: %s", g_strerror(errno));
    g_autofree char *link = g_uri_escape_string(address->leaf, NULL, false);
    directory =
        g_strdup_printf("/%016" G_GINT64_MODIFIER "x%016" G_GINT64_MODIFIER "x/", name[0], name[1]);
    listing = g_strdup_printf(
        "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n" CLOSING "<a href=\"%s\"></a>", link);
    /* A signed URL is often good for GET alone, so HEAD is answered from the sample. */
    facts =
        g_strdup_printf("HTTP/1.1 200 OK\r\nContent-Length: %s\r\nLast-Modified: %s\r\n" CLOSING,
                        sample->size, sample->modified ? sample->modified : "");
    redirection = g_strdup_printf(
        "HTTP/1.1 302 Found\r\nLocation: %s\r\nContent-Length: 0\r\n" CLOSING, address->whole);
    return g_strdup_printf("http://127.0.0.1:%u%s", ntohs(place.sin_port), directory);
}

/* It takes as long wherever the first difference is. */
static bool is_in_directory(const char *path) {
    unsigned difference = 0;
    for (size_t i = 0; directory[i]; i++)
        difference |= (unsigned char)(path[i] ^ directory[i]);
    return difference == 0;
}

/* rclone writes a request at once, and only its start matters. */
static void answer(int connection) {
    char request[LONGEST_REQUEST] = "";
    if (recv(connection, request, sizeof request - 1, 0) <= 0)
        return;
    bool is_head = g_str_has_prefix(request, "HEAD ");
    const char *path = request + strlen(is_head ? "HEAD " : "GET ");
    const char *reply = !is_in_directory(path)           ? "HTTP/1.1 404 Not Found\r\n" CLOSING
                        : path[strlen(directory)] == ' ' ? listing
                        : is_head                        ? facts
                                                         : redirection;
    send(connection, reply, strlen(reply), MSG_NOSIGNAL);
}

/* A connection that says nothing must not hold up rclone's. So none is waited for, and each gives
 * up its place when its turn comes round again. */
static void *serve(void *unused) {
    struct pollfd watched[MOST_WAITING + 1];
    for (unsigned i = 0; i <= MOST_WAITING; i++)
        watched[i] = (struct pollfd){.fd = i == MOST_WAITING ? listener : -1, .events = POLLIN};
    for (unsigned turn = 0;;) {
        if (poll(watched, MOST_WAITING + 1, -1) <= 0)
            continue;
        for (unsigned i = 0; i < MOST_WAITING; i++)
            if (watched[i].revents) {
                answer(watched[i].fd);
                descriptor_clear(&watched[i].fd);
            }
        if (!watched[MOST_WAITING].revents)
            continue;
        int *place = &watched[turn++ % MOST_WAITING].fd;
        descriptor_clear(place);
        if ((*place = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK)) < 0)
            g_usleep(G_USEC_PER_SEC / 100); /* descriptors may have run out */
    }
    return unused;
}

void signpost_serve(void) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    g_thread_unref(g_thread_new("signpost", serve, NULL));
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

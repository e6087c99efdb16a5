/* Tells an address from a path, and its secrets from the rest. */
#include "remote.h"

#include <string.h>
#include <sys/stat.h>

/* As rclone has them: the name of a remote, or a colon and that of a backend; then parameters,
 * whose values may be quoted; then a colon. */
#define NAME "^(:?[\\w.+@][\\w.+@ -]*)"
#define PARAMETERS "(?:,\\w+(?:=(?:(?:'[^']*')++|(?:\"[^\"]*\")++|(?!['\"])[^,:]*+))?)*"

bool is_address(const char *text) {
    struct stat status;
    return g_regex_match_simple(NAME "(:|,\\w+[=,].*:|,\\w+:)", text, G_REGEX_RAW, 0) &&
           lstat(text, &status) != 0;
}

bool is_address_and_no_path(const char *text) {
    g_autofree char *first = g_strndup(text, strcspn(text, "/"));
    return text[strcspn(text, "@,:")] != '@' && is_address(text) &&
           lstat(first, &(struct stat){0}) != 0;
}

static bool is_plain_name(const char *name) {
    return name && !strpbrk(name, "/\r\n") && strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
}

static bool parse_url(const char *text, Address *address) {
    /* Escaping leaves what is escaped already, and keeps line ends out of a header. */
    g_autofree char *escaped = g_uri_escape_string(text, "%:/?#[]@!$&'()*+,;=", false);
    g_autoptr(GUri) url = g_uri_parse(escaped, G_URI_FLAGS_ENCODED, NULL);
    if (!url || !g_uri_get_host(url) || !*g_uri_get_host(url))
        return false;
    const char *path = *g_uri_get_path(url) ? g_uri_get_path(url) : "/";
    const char *last = strrchr(path, '/') + 1;
    g_autofree char *directory = g_strndup(path, (size_t)(last - path));
    g_autofree char *named = g_path_get_basename(path);
    address->is_url = true;
    address->has_query = g_uri_get_query(url) != NULL;
    address->whole = g_strndup(escaped, strcspn(escaped, "#"));
    address->parent =
        g_uri_join(G_URI_FLAGS_ENCODED, g_uri_get_scheme(url), g_uri_get_userinfo(url),
                   g_uri_get_host(url), g_uri_get_port(url), directory, NULL, NULL);
    address->shown =
        g_uri_to_string_partial(url, G_URI_HIDE_USERINFO | G_URI_HIDE_QUERY | G_URI_HIDE_FRAGMENT);
    address->leaf = g_uri_unescape_string(last, NULL);
    address->title =
        *named == '/' ? g_strdup(g_uri_get_host(url)) : g_uri_unescape_string(named, NULL);
    return is_plain_name(address->leaf) && is_plain_name(address->title);
}

static bool parse_remote(const char *text, Address *address) {
    g_autoptr(GRegex) form = g_regex_new(NAME PARAMETERS ":(.*)$", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(form, text, 0, &match))
        return false;
    g_autofree char *name = g_match_info_fetch(match, 1);
    g_autofree char *path = g_match_info_fetch(match, 2);
    /* That is a URL of another scheme, or one that a parameter has without quotes. */
    if (g_str_has_prefix(path, "//") && strpbrk(path, "@?"))
        return false;
    g_autofree char *named = g_path_get_basename(path);
    address->whole = g_strdup(text);
    address->shown = g_strconcat(name, ":", path, NULL);
    address->leaf = g_strdup(g_str_has_suffix(path, "/") || !is_plain_name(named) ? "" : named);
    address->parent = g_strndup(text, strlen(text) - strlen(address->leaf));
    address->title = g_strdup(is_plain_name(named) ? named : name + (*name == ':'));
    return true;
}

bool address_parse(const char *text, Address *address, Error *error) {
    bool is_url = g_regex_match_simple("^https?://", text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
    return (is_url ? parse_url(text, address) : parse_remote(text, address)) ||
           fail(error, EXIT_USAGE,
                "the source is no file, and is malformed as %s; it is not shown, since it may "
                "hold a secret",
                is_url ? "a URL" : "an rclone remote");
}

void address_clear(Address *address) {
    g_free(address->whole);
    g_free(address->parent);
    g_free(address->shown);
    g_free(address->leaf);
    g_free(address->title);
}

/* What `h5cat --check` says at its end, so that silence is not taken for more than it means. */
#include "../cli/cli.h"
#include "h5cat.h"
#include "h5mount/sort.h"

#include <inttypes.h>

static const char *files_word(uint64_t count) {
    return count == 1 ? "file" : "files";
}

static int compare_names(const void *a, const void *b) {
    return compare_naturally(((const PassedFile *)a)->name, ((const PassedFile *)b)->name);
}

static int compare_formats(const void *a, const void *b) {
    return strcmp(((const PassedFile *)a)->format->name, ((const PassedFile *)b)->format->name);
}

static void name_containers(GArray *files) {
    g_array_sort(files, compare_names);
    for (unsigned i = 0; i < files->len; i++) {
        const PassedFile *file = &g_array_index(files, PassedFile, i);
        if (!file->format->holds_files)
            continue;
        keep_to_one_line(file->name);
        output_line(TO_ERRORS, "h5cat: did not look into %s (%s)", file->name, file->format->name);
    }
}

static void count_passed(GArray *files, uint64_t others) {
    g_array_sort(files, compare_formats);
    g_autoptr(GString) kinds = g_string_new("");
    for (unsigned first = 0, end = 0; first < files->len; first = end) {
        const PassedFile *file = &g_array_index(files, PassedFile, first);
        while (end < files->len && compare_formats(file, file + (end - first)) == 0)
            end++;
        g_string_append_printf(kinds, ", %u %s", end - first, file->format->name);
    }
    if (others > 0)
        g_string_append_printf(kinds, ", %" PRIu64 " of no known format", others);
    if (kinds->len > 0)
        kinds->str[0] = ':';
    output_line(TO_ERRORS, "h5cat: passed over %" PRIu64 " %s%s", files->len + others,
                files_word(files->len + others), kinds->str);
}

void totals_print(const AuditTotals *totals) {
    uint64_t sound = totals->opened_files - totals->failed_files;
    name_containers(totals->foreign_files);
    output_line(TO_ERRORS, "h5cat: verified %" PRIu64 " %s, and found errors in %" PRIu64 " more",
                sound, files_word(sound), totals->failed_files);
    output_line(TO_ERRORS,
                "h5cat: verified %" PRIu64 " bytes of values, and no checksum covers %" PRIu64
                " of them",
                totals->bytes, totals->uncovered_bytes);
    count_passed(totals->foreign_files, totals->other_files);
}

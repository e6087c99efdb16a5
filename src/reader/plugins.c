#include "plugins.h"

#include "library.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

#define VBZ_FILTER 32020
#define VBZ_LIBRARY "libvbz_hdf_plugin.so.0"

static const struct {
    unsigned filter;
    const char *package;
} packages[] = {
    {305, "Debian's liblzo2-dev or conda-forge's lzo, and build h5mount again"},
    {307, "Debian's hdf5-filter-plugin or conda-forge's hdf5plugin"},
    {32013, "Debian's hdf5-filter-plugin-zfp-serial or conda-forge's hdf5plugin"},
    {VBZ_FILTER, "Debian's libvbz-hdf-plugin0"},
    {32026, "libblosc2-dev or conda-forge's c-blosc2, and build h5mount again; or conda-forge's "
            "hdf5plugin"},
};

void plugins_start(void) {
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *home = g_path_get_dirname(program ? program : "/");
    g_autofree char *own = g_build_filename(home, "plugins", NULL);
    H5PLappend(own);
    /* libhdf5 1.10 gives up its search at a folder that does not exist. */
    unsigned count = 0;
    for (H5PLsize(&count); count-- > 0;) {
        char path[PATH_MAX] = "";
        H5PLget(count, path, sizeof path);
        if (!g_file_test(path, G_FILE_TEST_IS_DIR))
            H5PLremove(count);
    }
}

static H5Z_func_t vbz_filter;

/* The plugin takes the size of the buffer for that of the chunk, and libhdf5 2.2 gives it more. */
static size_t run_vbz(unsigned flags, size_t count, const unsigned *parameters, size_t length,
                      size_t *allocated, void **data) {
    size_t decoded = vbz_filter(flags, count, parameters, length, &(size_t){length}, data);
    *allocated = decoded ? decoded : *allocated;
    return decoded;
}

void plugins_load(unsigned filter) {
    void *library = filter == VBZ_FILTER && H5Zfilter_avail(VBZ_FILTER) <= 0
                        ? dlopen(VBZ_LIBRARY, RTLD_LAZY)
                        : NULL;
    const void *(*describe)(void) =
        library ? (const void *(*)(void))dlsym(library, "H5PLget_plugin_info") : NULL;
    if (!describe)
        return;
    H5Z_class2_t class = *(const H5Z_class2_t *)describe();
    vbz_filter = class.filter;
    class.filter = run_vbz;
    H5Zregister(&class);
}

static GPtrArray *plugin_folders(void) {
    GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);
    unsigned count = 0;
    H5PLsize(&count);
    for (unsigned i = 0; i < count; i++) {
        char path[PATH_MAX] = "";
        H5PLget(i, path, sizeof path);
        g_ptr_array_add(folders, g_strdup(path));
    }
    return folders;
}

/* libhdf5 takes every file whose name is like lib*.so* for a plugin. */
static GPtrArray *plugin_files(const GPtrArray *folders) {
    GPtrArray *files = g_ptr_array_new_with_free_func(g_free);
    for (unsigned i = 0; i < folders->len; i++) {
        g_autoptr(GDir) directory = g_dir_open(folders->pdata[i], 0, NULL);
        for (const char *name; directory && (name = g_dir_read_name(directory));)
            if (g_pattern_match_simple("lib*.so*", name))
                g_ptr_array_add(files, g_build_filename(folders->pdata[i], name, NULL));
    }
    return files;
}

static bool copy_from(GMappedFile *file, uint64_t offset, void *out, size_t size) {
    size_t length = g_mapped_file_get_length(file);
    return offset <= length && size <= length - offset &&
           memcpy(out, g_mapped_file_get_contents(file) + offset, size);
}

/* The RUNPATH or RPATH of a library, read without loading it. NULL if it has none. */
static char *search_path_of(const char *library) {
    g_autoptr(GMappedFile) file = g_mapped_file_new(library, false, NULL);
    ElfW(Ehdr) header;
    if (!file || !copy_from(file, 0, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return NULL;
    ElfW(Shdr) section;
    ElfW(Shdr) strings;
    ElfW(Dyn) entry;
    for (size_t i = 0; i < header.e_shnum && copy_from(file, header.e_shoff + i * sizeof section,
                                                       &section, sizeof section);
         i++)
        for (size_t at = 0; section.sh_type == SHT_DYNAMIC && at < section.sh_size &&
                            copy_from(file, section.sh_offset + at, &entry, sizeof entry);
             at += sizeof entry)
            if ((entry.d_tag == DT_RUNPATH || entry.d_tag == DT_RPATH) &&
                copy_from(file, header.e_shoff + section.sh_link * sizeof strings, &strings,
                          sizeof strings)) {
                uint64_t start =
                    MIN(strings.sh_offset + entry.d_un.d_val, g_mapped_file_get_length(file));
                return g_strndup(g_mapped_file_get_contents(file) + start,
                                 MIN(g_mapped_file_get_length(file) - start, PATH_MAX));
            }
    return NULL;
}

GPtrArray *plugins_readable_folders(void) {
    GPtrArray *folders = plugin_folders();
    g_autoptr(GPtrArray) files = plugin_files(folders);
    for (unsigned i = 0; i < files->len; i++) {
        g_autofree char *real = realpath(files->pdata[i], NULL);
        g_autofree char *listed = real ? search_path_of(real) : NULL;
        g_autofree char *origin = g_path_get_dirname(files->pdata[i]);
        g_autoptr(GString) search = g_string_new(listed);
        g_string_replace(search, "${ORIGIN}", origin, 0);
        g_string_replace(search, "$ORIGIN", origin, 0);
        g_auto(GStrv) parts = g_strsplit(search->str, ":", -1);
        for (char **part = parts; *part; part++)
            if (g_path_is_absolute(*part))
                g_ptr_array_add(folders, g_strdup(*part));
        if (real)
            g_ptr_array_add(folders, g_steal_pointer(&real));
    }
    return folders;
}

char *plugins_advice(unsigned filter) {
    g_autoptr(GPtrArray) folders = plugin_folders();
    g_autoptr(GPtrArray) files = plugin_files(folders);
    GString *advice = g_string_new("");
    for (unsigned i = 0; i < files->len && advice->len == 0; i++)
        if (!dlopen(files->pdata[i], RTLD_LAZY))
            g_string_printf(advice, "the plugin %s does not load: %s; ", (char *)files->pdata[i],
                            dlerror());
    const char *package = "its plugin";
    for (size_t i = 0; i < G_N_ELEMENTS(packages); i++)
        package = packages[i].filter == filter ? packages[i].package : package;
    g_string_append_printf(advice, "install %s; HDF5_PLUGIN_PATH names the folders to search; %s",
                           package, folders->len ? "these were searched:" : "none exists");
    for (unsigned i = 0; i < folders->len; i++)
        g_string_append_printf(advice, " %s", (char *)folders->pdata[i]);
    return g_string_free(advice, false);
}

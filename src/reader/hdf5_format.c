/* Serves requests about an HDF5 file, through libhdf5. */
#include "driver.h"
#include "serve.h"

static bool open_hdf5(OpenFile *file, const Request *request G_GNUC_UNUSED, Error *error) {
    file->id = driver_open_first();
    if (file->id >= 0)
        return true;
    if (library_error_mentions("truncated file"))
        return library_fail(error, "the file is truncated, or lacks a later part; fetch a whole "
                                   "copy, or read what is there with -o salvage");
    if (library_error_mentions("driver should be used"))
        return library_fail(error, "the file is the first of several parts, and the others are not "
                                   "beside it under their usual names, such as a-r.h5 for a-m.h5");
    return library_fail(error, "the file is damaged, or too new for this libhdf5");
}

const Format hdf5_format = {.open = open_hdf5,
                            .links = serve_links,
                            .few_links = serve_few_links,
                            .describe = serve_describe,
                            .attribute_names = serve_attribute_names,
                            .attribute_within = serve_attribute_within,
                            .stored_bytes = serve_stored_bytes,
                            .decodes_values = true};

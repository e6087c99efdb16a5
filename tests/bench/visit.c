/* visit FILE...: asks libhdf5 for what a catalogue tells of each object, and makes no text of it.
 * It prints how many attributes it read. */
#include <hdf5.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { LARGEST_VALUE = 256 };

static long attributes_read;

static herr_t read_attribute(hid_t object, const char *name, const H5A_info_t *info, void *unused) {
    (void)unused;
    char value[LARGEST_VALUE];
    hid_t attribute = H5Aopen(object, name, H5P_DEFAULT);
    hid_t type = H5Aget_type(attribute);
    bool done = info->data_size <= sizeof value && H5Aread(attribute, type, value) >= 0;
    if (done && H5Tis_variable_str(type) > 0)
        H5free_memory(*(char **)value);
    H5Tclose(type);
    H5Aclose(attribute);
    attributes_read++;
    return done ? 0 : -1;
}

static bool describe(hid_t dataset) {
    hsize_t shape[H5S_MAX_RANK];
    hid_t space = H5Dget_space(dataset);
    hid_t type = H5Dget_type(dataset);
    hid_t creation = H5Dget_create_plist(dataset);
    bool done = H5Sget_simple_extent_dims(space, shape, NULL) >= 0 && H5Tget_size(type) > 0 &&
                H5Pget_layout(creation) >= 0 && H5Dget_storage_size(dataset) > 0;
    H5Pclose(creation);
    H5Tclose(type);
    H5Sclose(space);
    return done;
}

static herr_t visit(hid_t group, const char *name, const H5L_info_t *info, void *unused) {
    (void)info;
    hid_t object = H5Oopen(group, name, H5P_DEFAULT);
    bool done =
        H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, read_attribute, unused) >= 0 &&
        (H5Iget_type(object) == H5I_GROUP
             ? H5Literate(object, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, visit, unused) >= 0
             : describe(object));
    H5Oclose(object);
    return done ? 0 : -1;
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        hid_t file = H5Fopen(argv[i], H5F_ACC_RDONLY, H5P_DEFAULT);
        if (visit(file, "/", NULL, NULL) < 0)
            return EXIT_FAILURE;
        H5Fclose(file);
    }
    printf("%ld\n", attributes_read);
    return EXIT_SUCCESS;
}

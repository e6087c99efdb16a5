/* Formats that other tools read, known by their signatures. */
#include "h5mount/foreign.h"

#include "archive.h"

#include <string.h>
#include <unistd.h>

#define SIGNATURE(bytes) bytes, sizeof(bytes) - 1
/* The raw mode of archivemount 0.8 cannot read a gzip that records its file's name, as most do. */
#define MOUNT_PACKED "mount it with 'avfsd -o ro DIR && h5mount DIR$(realpath IN)# MOUNTPOINT'"
#define PACKED(name, unpacker)                                                                     \
    { name, "it is packed with " name "; " MOUNT_PACKED OR_UNPACK(unpacker " IN"), true }

static const struct {
    const char *start;
    size_t length;
    ForeignFormat format;
} signatures[] = {
    {SIGNATURE("\016\003\023\001"),
     {"HDF4", "it is HDF4; read it with 'hdp dumpsds IN', or convert it with 'h4toh5 IN OUT'",
      false}},
    {SIGNATURE("MATLAB 5"),
     {"MATLAB 5",
      "it is MATLAB 5; read it with Octave or scipy.io.loadmat, or convert it in MATLAB with "
      "s = load('IN'); save('OUT', '-struct', 's', '-v7.3')",
      false}},
    {SIGNATURE("GRIB"),
     {"GRIB", "it is GRIB; convert it with 'grib_to_netcdf -k 3 -o OUT IN'", false}},
    {SIGNATURE("7z\274\257\047\034"), ARCHIVE("a", "7z", "7z x IN")},
    {SIGNATURE("\037\213\010"), PACKED("gzip", "gunzip -k")},
    {SIGNATURE("\037\235"), PACKED("compress", "gunzip -k")},
    {SIGNATURE("BZh"), PACKED("bzip2", "bunzip2 -k")},
    {SIGNATURE("\3757zXZ\0"), PACKED("xz", "unxz -k")},
    {SIGNATURE("\050\265\057\375"), PACKED("zstd", "unzstd")},
};

/* Nothing is unpacked here, so only the name tells that what is packed is a tar. */
static bool is_named_like_packed_tar(const char *path) {
    return g_regex_match_simple("\\.(tar\\.[^./]+|tgz|tbz2?|txz|tzst)$", path,
                                G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

const ForeignFormat *foreign_format_at(int fd, const char *path) {
    static const ForeignFormat packed_tar = ARCHIVE("a", "packed tar", "tar xf IN");
    const ForeignFormat *archive = archive_format(fd);
    if (archive)
        return archive;
    char start[sizeof "MATLAB 5"];
    ssize_t length = pread(fd, start, sizeof start, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(signatures); i++)
        if (length >= (ssize_t)signatures[i].length &&
            memcmp(start, signatures[i].start, signatures[i].length) == 0)
            return signatures[i].format.holds_files && is_named_like_packed_tar(path)
                       ? &packed_tar
                       : &signatures[i].format;
    return NULL;
}

#!/usr/bin/env bats
# Zarr stores in the programs that they are for. Debian has zarr-python 2, and conda-forge has 3.

load ../helpers

setup() {
    conda=$("$TESTS/conda-env" peers)/bin/python
    cd "$BATS_TEST_TMPDIR" || return
    SOURCE=$PWD/source
    cp -r "$(fixture stores)" "$SOURCE"
    for change in earlier shifted later revised; do cp -r "$SOURCE/days" "$SOURCE/$change"; done
    mount_h5 "$SOURCE"
}

readers() { # PYTHON MAJOR_VERSION_OF_ZARR CHECK...
    timeout 120 "$1" "$TESTS/peers/zarr_readers.py" "$2" "$SOURCE" "$MNT" "${@:3}"
}

@test "xarray, Dask and zarr-python 3 get what the files hold, or an error" {
    readers "$conda" 3 equals_xarray equals_mfdataset frames faults
}

@test "xarray, zarr-python 2, GDAL and ncdump get what the files hold, or an error" {
    readers "$PYTHON" 2 equals_xarray by_gdal_and_ncdump faults_with_programs
}

@test "two Dask workers with mounts of their own compute xarray's monthly anomalies" {
    TMPDIR=$PWD timeout 180 "$conda" "$TESTS/peers/workers.py" "$PWD/years" "$H5MOUNT" 3>&-
}

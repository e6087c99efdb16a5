#!/bin/bash
# Builds and installs into $PREFIX, a conda environment. The source tree is not written to.
set -euo pipefail

build=$(mktemp -d)
trap 'rm -rf "$build"' EXIT
export PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig
# conda-forge's lzo has no file for pkg-config, so the plugin is asked for by name.
make -C "${SRC_DIR:-$(dirname "$0")/../..}" -j"${CPU_COUNT:-$(nproc)}" install BUILD="$build" \
    CC="${CC:-cc}" PREFIX="$PREFIX" HDF5_PREFIX="$PREFIX" MOUNT_HELPER_DIR= \
    LZO_PLUGIN="$build/plugins/libh5lzo.so" LZO_FLAGS=-llzo2 \
    CPPFLAGS="-isystem $PREFIX/include" LDFLAGS="-L$PREFIX/lib -Wl,-rpath,$PREFIX/lib"

# hdf5plugin keeps its plugins where only Python finds them.
for plugin in "$PREFIX"/lib/python3.*/site-packages/hdf5plugin/plugins/*.so; do
    [[ ! -e $plugin ]] || ln -sfr "$plugin" "$PREFIX/libexec/h5mount/plugins/"
done

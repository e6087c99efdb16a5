#!/bin/bash
# The recipe's script: builds the copy of the sources that it is run in, and installs into $PREFIX.
set -euo pipefail

export PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig
headers="-isystem $PREFIX/include" libraries="-L$PREFIX/lib -Wl,-rpath,$PREFIX/lib"
# conda-forge's lzo has no file for pkg-config, so the plugin is asked for by name.
make -j"$CPU_COUNT" install BUILD=build-conda PREFIX="$PREFIX" HDF5_PREFIX="$PREFIX" \
    MOUNT_HELPER_DIR= LZO_PLUGIN=build-conda/plugins/libh5lzo.so LZO_FLAGS=-llzo2 \
    CC="$CC" CC_FOR_BUILD="$CC $headers $libraries" CPPFLAGS="$headers" LDFLAGS="$libraries"

# hdf5plugin keeps its plugins where only Python finds them.
for plugin in "$PREFIX"/lib/python3.*/site-packages/hdf5plugin/plugins/*.so; do
    [[ ! -e $plugin ]] || ln -sfr "$plugin" "$PREFIX/libexec/h5mount/plugins/"
done

# rattler-build build --recipe packaging/conda --channel conda-forge
package:
  name: h5mount
  version: "0.2.0"

source:
  path: ../..

build:
  script: bash packaging/conda/build.sh

requirements:
  build:
    - ${{ compiler('c') }}
    - make
    - pkg-config
  host:
    - blosc
    - c-blosc2
    - expat
    - glib
    - gmp
    - hdf5 >=2
    - hdf5plugin
    - libdeflate
    - libfuse3
    - liblzf
    - libpng
    - libseccomp
    - lz4-c
    - lzo
    - xxhash
    - zlib
    - zstd
  run:
    - hdf5plugin
    - tzdata

tests:
  - script:
      - h5mount --version
      - h5cat --version

about:
  summary: Read HDF5 files with ls, cat, grep and awk

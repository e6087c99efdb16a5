# rattler-build build --recipe packaging/conda --channel conda-forge
package:
  name: h5mount
  version: "0.3.0"

source:
  path: ../..

build:
  script:
    content: bash packaging/conda/build.sh
    env:
      WERROR: ${{ env.get("WERROR", default="") }}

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
    - python  # pins the folder that the links to hdf5plugin's plugins name
    - xxhash
    - zlib
    - zstd
  run:
    - hdf5plugin
    - rclone
    - tzdata

tests:
  - script:
      - h5mount --version
      - h5cat --version

about:
  summary: Read HDF5 files with ls, cat, grep and awk

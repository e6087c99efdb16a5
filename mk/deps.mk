# Every Debian and Ubuntu package that the project needs, by purpose. `make deps-NAME` installs
# the missing ones of PACKAGES_NAME.

# pkg-config module:package
LIBRARIES := fuse3:libfuse3-dev glib-2.0:libglib2.0-dev libxxhash:libxxhash-dev libpng:libpng-dev \
	libdeflate:libdeflate-dev libzstd:libzstd-dev liblz4:liblz4-dev liblzf:liblzf-dev \
	blosc:libblosc-dev libseccomp:libseccomp-dev gmp:libgmp-dev \
	$(if $(HDF5_PREFIX),,hdf5:libhdf5-dev)
LIBRARY_PACKAGES := $(foreach library,$(LIBRARIES),$(lastword $(subst :, ,$(library))))

PACKAGES_build := gcc libc6-dev pkg-config fuse3 tzdata $(LIBRARY_PACKAGES)
PACKAGES_filters := liblzo2-dev hdf5-filter-plugin hdf5-filter-plugin-zfp-serial libvbz-hdf-plugin0
PACKAGES_demo := $(PACKAGES_build) $(PACKAGES_filters) attr python3-h5py
# python3-hdf5plugin only recommends the filters that the fixtures are written with.
PACKAGES_test := $(PACKAGES_demo) bats bash-completion bsdutils gawk hdf5-filter-plugin \
	archivemount avfs \
	hdf5-filter-plugin-blosc-serial hdf5-tools cpio jq man-db mawk mount procps python3-hdf5plugin \
	git gnuplot-nox python3-anndata python3-netcdf4 python3-pandas python3-pil python3-tables rsync
PACKAGES_peers := $(PACKAGES_test) busybox cdo curl less \
	libarchive-tools pax rclone ripgrep rust-coreutils vim-tiny bindfs genisoimage nodejs perl tree \
	r-base-core libglib2.0-bin libreoffice-calc-nogui openssh-client openssh-sftp-server \
	python3-jupyter-server smbclient python3-zarr python3-xarray gdal-bin netcdf-bin zsh
PACKAGES_bench := $(PACKAGES_test) cdo nco rclone
PACKAGES_clang := $(PACKAGES_build) clang libclang-rt-dev llvm
PACKAGES_lint := $(PACKAGES_build) clang-format clang-tidy flake8 git groff-base shellcheck
PACKAGES_deb := $(PACKAGES_build) dpkg-dev
PACKAGES_packaging := $(PACKAGES_peers) $(PACKAGES_deb)
PACKAGES_aarch64 := $(PACKAGES_build) gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
PACKAGES_ci := $(PACKAGES_peers) $(PACKAGES_clang) $(PACKAGES_lint) $(PACKAGES_packaging) \
	$(PACKAGES_aarch64)

DEPS_TARGETS := $(addprefix deps-,build demo test peers bench clang lint deb packaging aarch64 ci)
.PHONY: deps $(DEPS_TARGETS) check-build-deps
deps: deps-build
$(DEPS_TARGETS): deps-%:
	@packaging/install-packages $(sort $(PACKAGES_$*))

# A target that installs and then builds does the second half in a make of its own: with -j,
# prerequisites would ask pkg-config while apt-get is still at work.
MAKEFLAGS += --no-print-directory
CORES = $(shell nproc)
IN_PARALLEL = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(CORES))

# Asks the tools, not dpkg, so that it also serves other systems and libraries built by hand.
$(CORE_OBJECTS) $(READER_OBJECTS) $(FRONT_OBJECTS): | check-build-deps
check-build-deps:
	@missing=; \
	command -v $(firstword $(CC)) >/dev/null || missing=" gcc libc6-dev"; \
	command -v $(PKG_CONFIG) >/dev/null || missing="$$missing pkg-config"; \
	for library in $(LIBRARIES); do \
		$(PKG_CONFIG) --exists $${library%:*} 2>/dev/null || missing="$$missing $${library#*:}"; \
	done; \
	[ -z "$$missing" ] || { \
		echo "Missing packages (by their Debian names):$$missing"; \
		echo "On Debian or Ubuntu, 'make deps' installs them."; exit 1; } >&2

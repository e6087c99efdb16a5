# `make` builds and installs nothing. The README lists the other targets, which live in mk/.
VERSION := 0.3.0
BUILD ?= build
PREFIX ?= /usr/local
PKG_CONFIG ?= pkg-config

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla
ifdef WERROR
WARNINGS += -Werror
endif
ifdef SANITIZE
SANITIZE_FLAGS := -fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer
endif

# Each question is put once, and only when it is needed: `make deps` runs before there are answers.
space := $() $()
remembered = $(if $(filter undefined,$(origin $(1))),$(eval $(1) := $$(shell $(2))))$($(1))
pkg_config = $(call remembered,answer$(subst $(space),/,$(subst =,-,$(1))),$(PKG_CONFIG) $(1))
# Headers of libraries count as system headers, so that warnings are about our code alone.
package_cflags = $(patsubst -I%,-isystem %,$(call pkg_config,--cflags $(1)))
package_libs = $(call pkg_config,--libs $(1))
is_at_least = $(call pkg_config,--atleast-version=$(2) $(1) && echo yes)

# HDF5_PREFIX=DIR builds against a libhdf5 that pkg-config does not know.
ifdef HDF5_PREFIX
HDF5_CFLAGS = -isystem $(HDF5_PREFIX)/include
HDF5_LIBS = $(HDF5_PREFIX)/lib/libhdf5.so -Wl,-rpath,$(HDF5_PREFIX)/lib
else
HDF5_CFLAGS = $(call package_cflags,hdf5)
HDF5_LIBS = $(call package_libs,hdf5)
endif

# These two are built where their libraries are found.
BLOSC2 = $(if $(call is_at_least,blosc2,2.7),blosc2)
LZO_PLUGIN = $(if $(call is_at_least,lzo2,2),$(BUILD)/plugins/libh5lzo.so)
LZO_FLAGS = $(call package_cflags,lzo2) $(call package_libs,lzo2)

CODEC_PACKAGES = libdeflate libzstd liblz4 liblzf blosc $(BLOSC2)
READER_CFLAGS = $(call package_cflags,$(CODEC_PACKAGES) libseccomp) $(HDF5_CFLAGS) \
	$(if $(BLOSC2),-DHAS_BLOSC2)
FUSE_CFLAGS = $(call package_cflags,fuse3) \
	-DFUSE_USE_VERSION=$(if $(call is_at_least,fuse3,3.12),312,35)
COMMON_CFLAGS = -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DH5MOUNT_VERSION='"$(VERSION)"' \
	-pthread -ffp-contract=off -Iinclude -I$(BUILD)/generated $(call package_cflags,glib-2.0)
COMPILE = $(CC) $(COMMON_CFLAGS) $(WARNINGS) $(SANITIZE_FLAGS) $(CPPFLAGS) $(CFLAGS)
LINK = $(CC) -pthread $(SANITIZE_FLAGS) $(CFLAGS) $(LDFLAGS)
CORE_LIBS = $(call package_libs,glib-2.0 libxxhash libpng) -lm
# libblosc is loaded when a file needs it.
CODEC_LIBS = $(call package_libs,$(filter-out blosc,$(CODEC_PACKAGES))) -ldl
READER_LIBS = $(CODEC_LIBS) $(call package_libs,libseccomp glib-2.0 libxxhash) -lm $(HDF5_LIBS)

objects_in = $(patsubst %.c,$(BUILD)/%.o,$(wildcard $(1:%=src/%/*.c) $(1:%=src/%/*/*.c)))
MODEL_OBJECTS := $(call objects_in,model)
CODEC_OBJECTS := $(call objects_in,reader/codec)
CLASSIC_OBJECTS := $(call objects_in,reader/classic)
READER_OBJECTS := $(call objects_in,reader)
CORE_OBJECTS := $(MODEL_OBJECTS) \
	$(call objects_in,base text cache source pool object array) \
	$(call objects_in,subject convention step join view size tree)
FRONT_OBJECTS := $(call objects_in,fuse cli h5cat)
H5CAT_OBJECTS := $(call objects_in,h5cat)

.PHONY: all objects clean
all: $(BUILD)/h5mount $(BUILD)/h5cat $(BUILD)/h5mount-reader $(LZO_PLUGIN)

# Compiles without linking, for a compiler that has none of the libraries.
objects: $(CORE_OBJECTS) $(READER_OBJECTS) $(FRONT_OBJECTS)

$(BUILD)/plugins/libh5lzo.so: src/plugins/lzo.c
	@mkdir -p $(@D)
	$(CC) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) $(HDF5_CFLAGS) -shared -fPIC -o $@ $< \
		$(LZO_FLAGS) $(HDF5_LIBS)

$(BUILD)/h5cat: $(H5CAT_OBJECTS) $(patsubst %,$(BUILD)/src/cli/%.o,address options progress source) $(CORE_OBJECTS)
	$(LINK) -o $@ $^ $(CORE_LIBS)

$(BUILD)/h5mount: $(filter-out $(H5CAT_OBJECTS),$(FRONT_OBJECTS)) $(CORE_OBJECTS)
	$(LINK) -o $@ $^ $(call package_libs,fuse3) $(CORE_LIBS)

$(BUILD)/h5mount-reader: $(READER_OBJECTS) $(MODEL_OBJECTS)
	$(LINK) -o $@ $^ $(READER_LIBS)

$(BUILD)/src/reader/%.o: FOLDER_CFLAGS = $(READER_CFLAGS)
$(BUILD)/src/view/%.o: FOLDER_CFLAGS = $(call package_cflags,libpng)
$(BUILD)/src/fuse/%.o: FOLDER_CFLAGS = $(FUSE_CFLAGS)
$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) $(FOLDER_CFLAGS) -MMD -MP -c -o $@ $<

clean:
	rm -rf $(BUILD)

-include $(patsubst %.o,%.d,$(CORE_OBJECTS) $(READER_OBJECTS) $(FRONT_OBJECTS))
include $(wildcard mk/*.mk)

# `make test-aarch64` builds everything for aarch64 against Debian's arm64 libraries, and runs the
# unit tests under qemu-user.
SYSROOT = $(abspath $(BUILD))/sysroot
SYSROOT_MODULES = $(SYSROOT)/usr/lib/aarch64-linux-gnu/pkgconfig
# The cross compiler would look at its own C library first, which may be of another release.
CROSS_CC = aarch64-linux-gnu-gcc --sysroot=$(SYSROOT) -B$(SYSROOT)/usr/lib/aarch64-linux-gnu \
	-isystem $(SYSROOT)/usr/include/aarch64-linux-gnu -isystem $(SYSROOT)/usr/include

.PHONY: test-aarch64 check-emulated
test-aarch64: deps-aarch64 $(BUILD)/sysroot.stamp
	@PKG_CONFIG_SYSROOT_DIR='$(SYSROOT)' \
		PKG_CONFIG_LIBDIR='$(SYSROOT_MODULES):$(SYSROOT)/usr/share/pkgconfig' \
		$(MAKE) $(IN_PARALLEL) check-emulated BUILD=$(BUILD)/aarch64 CC_FOR_BUILD='$(CC)' \
		CC='$(CROSS_CC)' EMULATOR=qemu-aarch64 QEMU_LD_PREFIX='$(SYSROOT)'

# The link is one that the package's own script would make.
$(BUILD)/sysroot.stamp: mk/deps.mk
	rm -rf '$(SYSROOT)'
	packaging/unpack-sysroot arm64 '$(SYSROOT)' $(LIBRARY_PACKAGES)
	ln -s hdf5-serial.pc '$(SYSROOT_MODULES)/hdf5.pc'
	@touch $@

check-emulated: all unit-tests
	@tests/run $(UNIT_TESTS)

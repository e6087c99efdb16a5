# `make deb` and `make dist` leave a Debian package and a source tarball in $(BUILD).
DEB_BUILD := $(BUILD)/deb
debian_flags = $(shell DEB_BUILD_MAINT_OPTIONS=hardening=+all dpkg-buildflags --get $(1))

.PHONY: deb deb-tree dist
deb: deps-deb
	@$(MAKE) $(IN_PARALLEL) deb-tree
	packaging/build-deb $(VERSION) $(DEB_BUILD)/tree $(BUILD)

deb-tree:
	rm -rf $(DEB_BUILD)/tree
	$(MAKE) install BUILD=$(DEB_BUILD) PREFIX=/usr DESTDIR=$(DEB_BUILD)/tree \
		$(foreach flags,CFLAGS CPPFLAGS LDFLAGS,$(flags)='$(call debian_flags,$(flags))')

# Holds what is committed.
dist:
	@mkdir -p $(BUILD)
	git archive --prefix=h5mount-$(VERSION)/ --output=$(BUILD)/h5mount-$(VERSION).tar.gz HEAD

# Needs root, and judges the last commit as well as the work tree.
.PHONY: test-packaging
test-packaging: deps-packaging
	@$(MAKE) $(IN_PARALLEL) check TESTS='$(sort $(wildcard tests/packaging/*.bats))'

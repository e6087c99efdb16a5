# `make install` and `make uninstall`, under $(DESTDIR)$(PREFIX).
# h5mount looks for its reader in ../libexec/h5mount, so those two folders move together.
MANDIR ?= $(PREFIX)/share/man
COMPLETIONDIR ?= $(PREFIX)/share/bash-completion/completions
# mount(8) looks for helpers in /sbin alone. The default prefix gets a link there, /usr needs none,
# and any other prefix is left self-contained unless MOUNT_HELPER_DIR=/sbin asks for the link.
MOUNT_HELPER_DIR ?= $(if $(filter /usr/local /usr/local/,$(PREFIX)),/sbin)

INSTALL_ROOT = $(DESTDIR)$(PREFIX)
MANUALS := $(notdir $(wildcard man/*.[1-8]))
installed_manual = "$(DESTDIR)$(MANDIR)/man$(subst .,,$(suffix $(1)))/$(1)"

.PHONY: install uninstall
install: all
	install -D -t "$(INSTALL_ROOT)/bin" $(BUILD)/h5mount $(BUILD)/h5cat mnt-scripts/h5run
	install -D -t "$(INSTALL_ROOT)/libexec/h5mount" $(BUILD)/h5mount-reader
	$(if $(LZO_PLUGIN),install -D -m 644 -t "$(INSTALL_ROOT)/libexec/h5mount/plugins" $(LZO_PLUGIN))
	install -D -t "$(INSTALL_ROOT)/sbin" mnt-scripts/mount.hdf5
	$(foreach page,$(MANUALS),install -D -m 644 man/$(page) $(call installed_manual,$(page)) &&) :
	install -D -m 644 mnt-scripts/completion.bash "$(DESTDIR)$(COMPLETIONDIR)/h5mount"
	ln -sf h5mount "$(DESTDIR)$(COMPLETIONDIR)/h5run"
	ln -sf h5mount "$(DESTDIR)$(COMPLETIONDIR)/h5cat"
ifneq ($(MOUNT_HELPER_DIR),)
	mkdir -p "$(DESTDIR)$(MOUNT_HELPER_DIR)"
	ln -sf "$(PREFIX)/sbin/mount.hdf5" "$(DESTDIR)$(MOUNT_HELPER_DIR)/mount.hdf5"
else ifneq ($(PREFIX),/usr)
	@echo "For 'mount -t hdf5', install as root with MOUNT_HELPER_DIR=/sbin as well."
endif

uninstall:
	rm -f "$(INSTALL_ROOT)/bin/h5mount" "$(INSTALL_ROOT)/bin/h5run" "$(INSTALL_ROOT)/sbin/mount.hdf5" \
		"$(INSTALL_ROOT)/bin/h5cat" "$(DESTDIR)$(COMPLETIONDIR)/h5cat" \
		"$(INSTALL_ROOT)/libexec/h5mount/h5mount-reader" \
		"$(DESTDIR)$(COMPLETIONDIR)/h5mount" "$(DESTDIR)$(COMPLETIONDIR)/h5run" \
		$(foreach page,$(MANUALS),$(call installed_manual,$(page))) \
		$(if $(MOUNT_HELPER_DIR),"$(DESTDIR)$(MOUNT_HELPER_DIR)/mount.hdf5")
	rm -rf "$(INSTALL_ROOT)/libexec/h5mount/plugins"
	[ ! -d "$(INSTALL_ROOT)/libexec/h5mount" ] || rmdir "$(INSTALL_ROOT)/libexec/h5mount"

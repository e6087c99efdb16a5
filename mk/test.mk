# `make test` installs what the tests need and runs them; `make check` only runs them.
# `make check TESTS='tests/a.bats tests/unit/test_b.c'` runs some.
PYTHON ?= /usr/bin/python3
UNIT_SOURCES := $(wildcard tests/unit/test_*.c)
UNIT_TESTS := $(UNIT_SOURCES:%.c=$(BUILD)/%)
THREADED_UNIT_SOURCES = $(shell grep -El 'pthread_create|g_thread_' /dev/null $(UNIT_SOURCES))
THREADED_BATS := tests/concurrency.bats tests/joins.bats tests/reductions.bats
TESTS := $(UNIT_SOURCES) $(sort $(wildcard tests/*.bats))
RUNNABLE_TESTS = $(patsubst %.c,$(BUILD)/%,$(TESTS))

.PHONY: test test-peers check check-threads unit-tests
test: deps-test
	@$(MAKE) $(IN_PARALLEL) check

test-peers: deps-peers
	@$(MAKE) $(IN_PARALLEL) check TESTS='$(sort $(wildcard tests/peers/*.bats))'

# Tests that run make must not inherit this one's job server and variables.
check: all $(BUILD)/lying-reader $(RUNNABLE_TESTS)
	@env -u MAKEFLAGS -u MAKELEVEL -u BUILD H5MOUNT='$(abspath $(BUILD))/h5mount' \
		PYTHON='$(PYTHON)' SANITIZER_LOG='$(SANITIZER_LOG)' tests/run $(RUNNABLE_TESTS)

# What ThreadSanitizer has something to say about.
check-threads:
	@$(MAKE) check TESTS='$(THREADED_UNIT_SOURCES) $(THREADED_BATS)'

.PHONY: lint-comparisons
lint-shell: lint-comparisons
lint-comparisons:
	@$(PYTHON) tests/lint/comparisons.py $(filter tests/%.bats tests/%.bash,$(LINTED))

$(BUILD)/lying-reader: $(BUILD)/tests/fixtures/liar.o $(READER_OBJECTS) $(MODEL_OBJECTS)
	$(LINK) -Wl,--wrap=description_encode,--wrap=files_release_if_due -o $@ $^ $(READER_LIBS)

unit-tests: $(UNIT_TESTS)
$(BUILD)/tests/unit/%.o: FOLDER_CFLAGS = -Isrc $(call package_cflags,$(CODEC_PACKAGES))
$(UNIT_TESTS): %: %.o $(CORE_OBJECTS) $(CODEC_OBJECTS)
	$(LINK) -o $@ $^ $(CODEC_LIBS) $(CORE_LIBS)
-include $(UNIT_TESTS:=.d)

ifdef SANITIZE
SANITIZER_LOG := $(abspath $(BUILD))/sanitizer.log
$(BUILD)/h5mount $(BUILD)/h5cat $(BUILD)/h5mount-reader: $(BUILD)/tests/sanitizer_log.o
$(BUILD)/tests/sanitizer_log.o: FOLDER_CFLAGS = -DSANITIZER_LOG='"$(SANITIZER_LOG)"'
endif

# A second build does without the ways that are only there to be quick, and must answer the same.
.PHONY: check-unhurried
check-unhurried: $(BUILD)/h5mount-unhurried
	@H5MOUNT_UNHURRIED='$(abspath $<)' $(MAKE) check TESTS=tests/laws.bats

$(BUILD)/h5mount-unhurried: $(filter-out $(H5CAT_OBJECTS),$(FRONT_OBJECTS)) \
		$(filter-out %/shortcuts.o,$(CORE_OBJECTS)) $(BUILD)/tests/laws/no_shortcuts.o
	$(LINK) -o $@ $^ $(call package_libs,fuse3) $(CORE_LIBS)

# `make lint` installs the linters and runs them all; `make tidy/src/x/y.c` checks one file.
LINTED = $(wildcard $(shell git ls-files --cached --others --exclude-standard))
with_shebang = $(shell awk 'FNR == 1 && /^.!.*$(1)/ { print FILENAME } { nextfile }' $(LINTED))
LINTERS := lint-format lint-tidy lint-shell lint-python lint-man lint-layers

.PHONY: lint $(LINTERS) format
lint: deps-lint
	@$(MAKE) $(IN_PARALLEL) --keep-going --output-sync $(LINTERS)

lint-format:
	@clang-format --dry-run --Werror $(filter %.c %.h,$(LINTED))

format:
	@clang-format -i $(filter %.c %.h,$(LINTED))

lint-tidy:
	@$(MAKE) $(addprefix tidy/,$(filter %.c,$(LINTED)))

# As tests/bench/harness.py compiles them.
tidy/tests/bench/%.c: FUSE_CFLAGS = $(call package_cflags,fuse3) -DFUSE_USE_VERSION=35
tidy/%.c: %.c
	@clang-tidy --quiet $< -- $(COMMON_CFLAGS) $(READER_CFLAGS) $(FUSE_CFLAGS) $(FOLDER_CFLAGS) -Isrc \
		$(call package_cflags,libpng) -DSANITIZER_LOG='""' -fno-caret-diagnostics

lint-shell:
	@shellcheck --external-sources --source-path=SCRIPTDIR \
		$(sort $(filter %.bats %.bash %.sh,$(LINTED)) $(call with_shebang,sh$$))

lint-python:
	@flake8 $(sort $(filter %.py,$(LINTED)) $(call with_shebang,python))

# groff exits with 0 whatever it warns of.
lint-man:
	@! for page in $(filter man/%,$(LINTED)); do groff -t -man -Tutf8 -ww -z $$page 2>&1; done | grep .

# The order of the folders is read from the document, which therefore has to be true.
lint-layers: $(CORE_OBJECTS) $(READER_OBJECTS) $(FRONT_OBJECTS)
	@$(PYTHON) tests/lint/layers.py docs/architecture.md $^

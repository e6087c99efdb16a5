# `make lint` installs the linters and runs them all; `make tidy/src/x/y.c` checks one file.
LINTED = $(wildcard $(shell git ls-files --cached --others --exclude-standard))
with_shebang = $(shell awk 'FNR == 1 && /^.!.*$(1)/ { print FILENAME } { nextfile }' $(LINTED))
LINTERS := lint-format lint-tidy lint-shell lint-python lint-man lint-layers lint-output lint-memory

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

# Only base/output.c may write where a terminal can be, and only base/log.c to syslog.
WRITERS := std(out|err)|(__)?v?d?printf(_chk)?|puts|putchar|perror|v?(warn|err)x?|error|g_print(f|err)?
lint-output: $(filter-out %/base/output.o,$(CORE_OBJECTS) $(FRONT_OBJECTS))
	@! nm --undefined-only -A $^ | grep -E ' U ($(WRITERS)|(__)?v?syslog(_chk)?)$$' | \
		grep -v '/base/log.o:.*syslog'
	@! grep -rnE '(write|writev|splice|sendfile|fdopen)\((STD(OUT|ERR)_FILENO|TO_|[12],)|/dev/(tty|std)' src

lint-memory:
	@$(PYTHON) tests/lint/memory.py $(filter %.c,$(LINTED))

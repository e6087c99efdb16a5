# `make check-released REV=COMMIT CORPUS=DIR` builds that commit, and compares its mounts of every
# file in DIR with this build's. ONLY=PATTERN takes the files whose paths hold a match. The commit's
# answers are kept beside its build, so a second run asks only this one. The head of
# tests/released/corrected.tsv tells how to approve of a difference.
PYTHON ?= /usr/bin/python3
REV ?= 22d37e9
RELEASED = $(BUILD)/released/$(shell git rev-parse --verify --quiet '$(REV)^{commit}')

.PHONY: check-released released-build
check-released: all released-build
	$(if $(CORPUS),,$(error say which folder to check: make check-released CORPUS=DIR))
	@PYTHONDONTWRITEBYTECODE=1 '$(PYTHON)' tests/released/check.py \
		--only='$(ONLY)' '$(RELEASED)/build' '$(BUILD)' '$(CORPUS)'

released-build:
	@git cat-file -e '$(REV)^{commit}'
	@mkdir -p '$(RELEASED)' && git archive '$(REV)' | tar -x -C '$(RELEASED)'
	@$(MAKE) -s -C '$(RELEASED)' BUILD=build CFLAGS=-O2 all

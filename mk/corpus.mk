# `make check-corpus CORPUS=DIR` compares a mount of every file in DIR with independent readers.
# tests/corpus/check.py says how to choose the two Pythons.
PYTHON ?= /usr/bin/python3
SECOND_PYTHON ?= /usr/bin/python3

.PHONY: check-corpus
check-corpus: all
	$(if $(CORPUS),,$(error say which folder to check: make check-corpus CORPUS=DIR))
	@H5MOUNT='$(abspath $(BUILD))/h5mount' SECOND_PYTHON='$(SECOND_PYTHON)' \
		PYTHONPATH='$(CURDIR)/tests/lib' PYTHONDONTWRITEBYTECODE=1 OPENBLAS_NUM_THREADS=1 \
		'$(PYTHON)' tests/corpus/check.py '$(CORPUS)'
	@PYTHONPATH='$(CURDIR)/tests/lib' PYTHONDONTWRITEBYTECODE=1 OPENBLAS_NUM_THREADS=1 \
		'$(PYTHON)' tests/corpus/interpreted.py '$(abspath $(BUILD))/h5mount' '$(CORPUS)'
	@PYTHONPATH='$(CURDIR)/tests/lib' PYTHONDONTWRITEBYTECODE=1 OPENBLAS_NUM_THREADS=1 \
		"$$(tests/conda-env peers)/bin/python" tests/corpus/stores.py '$(abspath $(BUILD))/h5mount' \
		'$(CORPUS)'

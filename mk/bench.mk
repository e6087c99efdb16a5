# `make bench` runs every case, and `make bench ONLY='float64 raw'` those whose names hold a word.
# ONLY=huge streams a 17.6 GB array, which it first writes. BENCH_DIR=DIR keeps the data there.
BENCH_DIR ?= $(BUILD)/bench

.PHONY: bench
bench: deps-test
	@$(MAKE) $(IN_PARALLEL) --silent all
	@peers=$$(tests/conda-env peers) && H5MOUNT='$(abspath $(BUILD))/h5mount' \
		PYTHONPATH='$(CURDIR)/tests/lib' PYTHONDONTWRITEBYTECODE=1 OPENBLAS_NUM_THREADS=1 \
		"$$peers/bin/python" tests/bench/run.py '$(BENCH_DIR)' $(ONLY)

# `make bench` runs the usual cases, and `make bench ONLY='float64 raw'` those whose names hold a
# word. docs/performance.md lists the slow cases and the other settings.
BENCH_DIR ?= $(BUILD)/bench
BINARY ?= $(BUILD)/h5mount
BENCH_ENVIRONMENT = H5MOUNT='$(abspath $(BINARY))' PYTHONDONTWRITEBYTECODE=1 OPENBLAS_NUM_THREADS=1 \
	BENCH_DIR='$(abspath $(BENCH_DIR))' PYTHONPATH='$(CURDIR)/tests/lib:$(CURDIR)/tests/bench'

.PHONY: bench soak
bench: deps-bench
	@$(MAKE) $(IN_PARALLEL) --silent all
	@peers=$$(tests/conda-env peers) && \
		$(BENCH_ENVIRONMENT) "$$peers/bin/python" tests/bench/run.py $(ONLY)

# `make soak` takes an hour, or SECONDS=N. With LIGHT=1 it leaves most of the CPU to other work.
soak: deps-test
	@$(MAKE) $(IN_PARALLEL) --silent all
	@$(BENCH_ENVIRONMENT) '$(PYTHON)' tests/soak/run.py $(or $(SECONDS),3600) $(if $(LIGHT),--light)

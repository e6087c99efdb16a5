# `make demo` tours a generated sample; `make demo FILE=mine.h5` tours your own file.
.PHONY: demo
demo: deps-demo
	@$(MAKE) $(IN_PARALLEL) --silent all
	@H5MOUNT='$(abspath $(BUILD))/h5mount' PYTHON='$(PYTHON)' demo/run $(if $(value FILE),"$$FILE")

# `make fuzz` gives each target in tests/fuzz a short seeded run, in a build of its own.
FUZZ_RUNS ?= 150000
FUZZERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/fuzz_*.c))

.PHONY: fuzz run-fuzzers
fuzz: deps-clang
	@$(MAKE) $(IN_PARALLEL) run-fuzzers BUILD=$(BUILD)/fuzz CC=clang CFLAGS='-O1 -g1' \
		SANITIZE=fuzzer-no-link,address,undefined

run-fuzzers: $(FUZZERS:=.run)
	@echo "$(words $^) passed, 0 failed"

$(BUILD)/tests/fuzz/%.run: $(BUILD)/tests/fuzz/%
	G_SLICE=always-malloc $< -seed=1 -runs=$(FUZZ_RUNS) -max_len=400 -len_control=0 -timeout=20 \
		-dict=tests/fuzz/words.dict -artifact_prefix=$(@D)/ >$<.log 2>&1 || \
		{ tail -n 80 $<.log; exit 1; }

$(BUILD)/tests/fuzz/%.o: FOLDER_CFLAGS = -Isrc
$(FUZZERS): %: %.o $(CORE_OBJECTS) $(CODEC_OBJECTS) $(CLASSIC_OBJECTS) $(BUILD)/src/cli/options.o
	$(LINK) -fsanitize=fuzzer -o $@ $^ $(CODEC_LIBS) $(CORE_LIBS)

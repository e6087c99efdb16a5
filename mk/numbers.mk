# The generated tables of src/text/number, and the proof of its float32 printer.
CC_FOR_BUILD ?= $(CC)
CORE_LIBS += $(call package_libs,gmp)
NUMBER_OBJECTS := $(call objects_in,text/number)
NUMBER_TABLES := $(BUILD)/generated/number_tables.inc

$(BUILD)/generate-number-tables: src/text/number/generate/tables.c src/text/number/tables.h
	@mkdir -p $(@D)
	$(CC_FOR_BUILD) -std=gnu11 $(WARNINGS) -o $@ $< $(call package_libs,gmp) -lm

$(NUMBER_TABLES): $(BUILD)/generate-number-tables
	@mkdir -p $(@D)
	$< >$@.tmp && mv $@.tmp $@

$(BUILD)/src/text/number/tables.o: $(NUMBER_TABLES)

ifneq ($(filter x86_64-%,$(shell $(CC) -dumpmachine)),)
$(BUILD)/src/text/number/avx2.o tidy/src/text/number/avx2.c: FOLDER_CFLAGS = -mavx2 -mfma
$(BUILD)/src/text/number/avx512.o tidy/src/text/number/avx512.c: \
	FOLDER_CFLAGS = -mavx512bw -mavx512dq -mavx512vl
endif
tidy/src/text/number/tables.c: $(NUMBER_TABLES)

# Every float32, by every kernel that this machine runs.
.PHONY: prove-float32
prove-float32: $(BUILD)/tests/unit/prove_float32
	$<

$(BUILD)/tests/unit/prove_float32: %: %.o $(NUMBER_OBJECTS) $(MODEL_OBJECTS)
	$(LINK) -o $@ $^ $(CORE_LIBS) -l:libstdc++.so.6

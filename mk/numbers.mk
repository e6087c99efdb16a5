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


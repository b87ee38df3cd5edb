# Each tests/fuzz/NAME_fuzz.c is a libFuzzer target, with seeds in seeds/NAME and words in
# NAME.dict. What it learns, its log and any finding go to build/fuzz/work/NAME.

FUZZ_SECONDS ?= 600
FUZZ ?= $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/*_fuzz.c))

$(BUILD)/tests/fuzz/%_fuzz: $(BUILD)/obj/tests/fuzz/%_fuzz.o $(INTERNAL)
	@mkdir -p $(@D)
	@$(LINK) -fsanitize=fuzzer $^ $(LIBS) -o $@

.PHONY: fuzz
fuzz: ## run the libFuzzer targets together for FUZZ_SECONDS; FUZZ=topic picks one
	@$(MAKE) BUILD=build/fuzz CC=clang SANITIZE=address,undefined WARNINGS= \
		CFLAGS='-O1 -g -fsanitize=fuzzer-no-link' $(FUZZ:%=build/fuzz/tests/fuzz/%_fuzz)
	@tests/fuzz/run build/fuzz $(FUZZ_SECONDS) $(FUZZ)

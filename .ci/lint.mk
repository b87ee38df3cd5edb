# Formatting and static checks. `make lint ONLY='src/topic/%'` narrows the C files.

ONLY ?= %
OUR_C := $(filter $(ONLY),$(shell find $(wildcard src tests docs) -name '*.[ch]' -not -path '*/node_modules/*'))
TIDIED := $(patsubst %,$(BUILD)/tidy/%.ok,$(filter %.c,$(OUR_C)))
scripts = $(shell grep -rlE '^#!.*$(1)' .ci conf docs src tests --exclude-dir=node_modules 2>/dev/null)

.PHONY: lint lint-format lint-includes lint-scripts format
lint: lint-format lint-includes lint-scripts $(TIDIED) ## check formatting, includes and scripts, and run clang-tidy

lint-format:
	@clang-format --dry-run --Werror $(OUR_C)

lint-includes:
	@.ci/check-includes

lint-scripts:
	@shellcheck $(call scripts,\b(ba)?sh\b)
	@/usr/bin/python3 -m flake8 --max-line-length 100 --extend-exclude node_modules tests

$(BUILD)/tidy/%.ok: % .clang-tidy | $(GENERATED_HEADERS)
	@mkdir -p $(@D)
	@echo "  TIDY $<"
	@clang-tidy --quiet $< -- $(INCLUDES) -Itests $(TIDY_FLAGS) >$@.log 2>&1 || { cat $@.log; false; }
	@mv $@.log $@

format: ## rewrite the C files in the project's format
	@clang-format -i $(OUR_C)

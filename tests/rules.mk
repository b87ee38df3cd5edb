# Each tests/unit/*_test.c and tests/e2e/*_test.c is one Check program. The other C files in
# those folders and in tests/support are shared by all of them.

TEST_SOURCES := $(filter-out $(TESTS_LEFT_OUT),$(wildcard tests/e2e/*_test.c tests/unit/*_test.c))
TEST_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(TEST_SOURCES))
TEST_SUPPORT := $(BUILD)/libtestsupport.a
TEST_ENV = WSN_BUILD=$(abspath $(BUILD)) WSN_SOURCE=$(CURDIR) WSN_SHARED=$(SHARED) \
	G_SLICE=always-malloc G_DEBUG=fatal-criticals $(if $(SANITIZE),CK_TIMEOUT_MULTIPLIER=4)

$(BUILD)/obj/tests/%.o: INCLUDES += -Itests

$(TEST_SUPPORT): $(call objects,$(filter-out %_test.c, \
		$(wildcard tests/support/*.c tests/unit/*.c tests/e2e/*.c)))
	@rm -f $@
	@$(AR) qcsT $@ $^

$(BUILD)/tests/%_test: $(BUILD)/obj/tests/%_test.o $(TEST_SUPPORT) $(INTERNAL)
	@mkdir -p $(@D)
	@$(LINK) $^ $(LIBS) $(shell pkg-config --libs check) -o $@

# `make test T=lease` runs the programs whose path has that word.
CHOSEN_TESTS := $(if $(T),$(foreach p,$(TEST_PROGRAMS),$(if $(findstring $(T),$(p)),$(p))),$(TEST_PROGRAMS))

.PHONY: test
test: $(if $(findstring /e2e/,$(CHOSEN_TESTS)),all) $(CHOSEN_TESTS) ## run the unit and end-to-end tests
	@$(TEST_ENV) tests/run $(CHOSEN_TESTS)

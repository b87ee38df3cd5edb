# The library that gives a daemon a faulty disk and clock, and the long run that uses it.

SHIM := $(BUILD)/tests/shim.so
TORTURE := $(BUILD)/tests/torture/torture_test

# Without sanitizers, since it is loaded before their runtime.
$(SHIM): $(wildcard tests/torture/shim/*) | $(AFTER_DEPS)
	@mkdir -p $(@D)
	@$(CC) -std=gnu11 -D_GNU_SOURCE -Itests $(CFLAGS) $(WARNINGS) -pthread -fPIC -shared \
		$(filter %.c,$^) -o $@

$(TEST_SUPPORT): | $(SHIM)

.PHONY: torture torture-short
torture: all $(TORTURE) ## crash the daemon and fail its disk under load, then count (SEED=N repeats)
	@$(TEST_ENV) TORTURE_SEED=$(SEED) $(TORTURE)

torture-short: all $(TORTURE) ## a small part of that, with a fixed seed
	@$(TEST_ENV) TORTURE_SEED=$(or $(SEED),1) TORTURE_SHORT=1 $(TORTURE)

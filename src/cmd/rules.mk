# The two commands. Each is the C files of its folder, on the library's objects.

all: $(BUILD)/wsnd $(BUILD)/wsnctl

$(BUILD)/wsnd: $(call objects,$(wildcard src/cmd/wsnd/*.c)) $(INTERNAL)
$(BUILD)/wsnctl: $(call objects,$(wildcard src/cmd/wsnctl/*.c)) $(INTERNAL)
$(BUILD)/wsnd $(BUILD)/wsnctl:
	@echo "  LINK $@"
	@$(LINK) $^ $(LIBS) -o $@

# The daemon spends a sixth of its time in malloc. A library leaves that choice to its host, and
# a sanitizer brings its own.
ifeq ($(SANITIZE),)
$(BUILD)/wsnd: private LIBS += -Wl,--push-state,--no-as-needed -lmimalloc -Wl,--pop-state
endif

.PHONY: run demo
run: all ## start the broker on conf/, with its store in data/
	$(BUILD)/wsnd

demo: all ## show a subscription and a delivery on a broker of its own, then exit
	@docs/examples/demo $(BUILD)

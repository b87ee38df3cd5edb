# libwsn. Both forms show only the names of wsn.h, so that a host's own gSOAP code does not clash.

SONAME := libwsn.so.$(firstword $(subst ., ,$(VERSION)))

all: $(BUILD)/libwsn.so $(BUILD)/libwsn.a

# One object with gSOAP's runtime inside, in which only the wsn_ names that are visible stay global.
$(BUILD)/obj/libwsn.o: $(INTERNAL)
	@echo "  LINK $@"
	@$(CC) -r -nostdlib -Wl,--whole-archive $< -Wl,--no-whole-archive -l:libgsoap.a -o $@
	@objcopy --localize-hidden $@
	@objcopy --wildcard --keep-global-symbol='wsn_*' $@

$(BUILD)/libwsn.a: $(BUILD)/obj/libwsn.o
	@rm -f $@
	@$(AR) rcs $@ $<

# Never unloaded, because the host's threads may hold parsers that this code frees when they end.
$(BUILD)/libwsn.so: $(BUILD)/obj/libwsn.o
	@echo "  LINK $@"
	@$(LINK) -shared -Wl,-soname,$(SONAME),-z,nodelete $< $(filter-out -l:libgsoap.a,$(LIBS)) -o $@
	@ln -sf libwsn.so $(BUILD)/$(SONAME)

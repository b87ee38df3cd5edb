# gSOAP's serializers and skeleton, from every WSDL in wsdl/. gen/out/ serves all build folders.

GEN := gen/out
GENERATED_SOURCES := $(GEN)/soapC.c $(GEN)/soapServer.c
GENERATED_HEADERS := $(GEN)/soapH.h $(GEN)/soapStub.h $(GEN)/namespaces.inc $(GEN)/broker.wsdl.inc
GENERATED_OBJECTS := $(call objects,$(GENERATED_SOURCES))
SCHEMAS := $(wildcard wsdl/*.xsd)

INCLUDES += -isystem $(GEN)

$(GEN)/wsnd.h: $(sort $(wildcard wsdl/*.wsdl)) $(SCHEMAS) gen/typemap.dat gen/addr.h | $(AFTER_DEPS)
	@mkdir -p $(@D)
	@echo "  GEN  $@"
	@wsdl2h -c -j -x -O4 -t gen/typemap.dat -o $@ $(filter %.wsdl,$^) 2>$@.log || { cat $@.log; false; }

$(GENERATED_SOURCES) $(GEN)/soapH.h $(GEN)/soapStub.h $(GEN)/namespaces.inc &: $(GEN)/wsnd.h
	@soapcpp2 -c -S -L -w -x -I gen -d $(GEN) $< >$<.log 2>&1 || { cat $<.log; false; }
	@mv $(GEN)/*.nsmap $(GEN)/namespaces.inc

# The bytes of a published WSDL, for an array's initialiser.
$(GEN)/%.wsdl.inc: wsdl/%.wsdl $(SCHEMAS) gen/publish.awk
	@mkdir -p $(@D)
	@awk -f gen/publish.awk $< >$(basename $@)
	@od -An -v -tu1 $(basename $@) | sed 's/[0-9]\+/&,/g' >$@

# -MMD does not follow system headers, which these are to keep our warnings out of them.
$(filter $(BUILD)/obj/src/soap/%,$(OBJECTS)): $(GENERATED_HEADERS) src/soap/open.h
$(GENERATED_OBJECTS): src/soap/open.h gen/rules.mk
$(GENERATED_OBJECTS): WARNINGS := -w
$(call objects,$(GEN)/soapServer.c): INCLUDES += -Dsoap_end_recv=wsn_codec_end_outline
OBJECTS += $(GENERATED_OBJECTS)

# Other people's clients and brokers against wsnd. The benchmark uses the same CXF.

DEBS_ALL += maven default-jdk-headless python3-zeep python3-pyvo php-cli php-soap php-xml
# Other builds of Node.js include npm, and conflict with Debian's.
DEBS_ALL += nodejs $(if $(shell command -v npm),,npm)

# Shared by all builds: it does not depend on the C flags.
CXF_BUILD := $(abspath build/cxf)
CXF_CLASS_PATH := $(CXF_BUILD)/classes:$(CXF_BUILD)/lib/*

CXF_JAVAC := javac -proc:none -cp '$(CXF_CLASS_PATH)' -d $(CXF_BUILD)/classes

# CXF 4's cxf-services-wsn-core jar lacks the package org.apache.cxf.wsn, without which the broker
# cannot start. That package is compiled, unchanged, from the same release's sources jar.
$(CXF_BUILD)/lib.ok: tests/interop/cxf/pom.xml | $(AFTER_DEPS)
	@echo "  MVN  $<"
	@rm -rf $(CXF_BUILD)
	@mvn --batch-mode --quiet -f $< dependency:copy-dependencies -DoutputDirectory=$(CXF_BUILD)/lib
	@cd $(CXF_BUILD) && jar -xf lib/*-sources.jar org && rm lib/*-sources.jar
	@$(CXF_JAVAC) $(CXF_BUILD)/org/apache/cxf/wsn/*.java
	@touch $@

$(CXF_BUILD)/classes.ok: $(wildcard tests/interop/cxf/*.java) $(CXF_BUILD)/lib.ok
	@echo "  JAVAC tests/interop/cxf"
	@$(CXF_JAVAC) -Xlint:all,-path,-classfile -Werror $(filter %.java,$^)
	@touch $@

ONVIF_VERSION := 0.8.5
ONVIF_BUILD := $(abspath build/onvif-$(ONVIF_VERSION))

$(ONVIF_BUILD)/installed.ok: | $(AFTER_DEPS)
	@echo "  NPM  onvif@$(ONVIF_VERSION)"
	@npm install --prefix $(@D) --loglevel=error --ignore-scripts --no-audit --no-fund \
		onvif@$(ONVIF_VERSION) >/dev/null
	@touch $@

.PHONY: cxf interop lint-php lint-node
cxf: $(CXF_BUILD)/classes.ok

# `make interop T='zeep php'` chooses clients.
interop: all cxf $(ONVIF_BUILD)/installed.ok ## test with npm's onvif, zeep, PHP, and Apache CXF's client and broker
	@WSN_BUILD=$(abspath $(BUILD)) CXF_CLASS_PATH='$(CXF_CLASS_PATH)' PYTHONDONTWRITEBYTECODE=1 \
		NODE_PATH=$(ONVIF_BUILD)/node_modules /usr/bin/python3 tests/interop/run.py $(T)

lint: lint-php lint-node
lint-php:
	@for script in tests/interop/*.php; do php -l $$script >/dev/null || exit; done

lint-node:
	@NODE_PATH=/usr/share/nodejs:/usr/lib/nodejs eslint --no-eslintrc --env node \
		--config tests/console/eslintrc.json --format unix tests/interop/*.js

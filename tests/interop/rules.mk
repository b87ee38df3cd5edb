# Other people's clients and brokers against wsnd. The benchmark uses the same CXF.

DEBS_ALL += maven default-jdk-headless python3-zeep python3-pyvo php-cli php-soap php-xml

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

.PHONY: cxf interop lint-php
cxf: $(CXF_BUILD)/classes.ok

# `make interop T='zeep php'` chooses clients.
interop: all cxf ## test with zeep, PHP, and Apache CXF's client and broker
	@WSN_BUILD=$(abspath $(BUILD)) CXF_CLASS_PATH='$(CXF_CLASS_PATH)' PYTHONDONTWRITEBYTECODE=1 \
		/usr/bin/python3 tests/interop/run.py $(T)

lint: lint-php
lint-php:
	@for script in tests/interop/*.php; do php -l $$script >/dev/null || exit; done

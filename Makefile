# `make help` lists the targets. Each part of the tree adds its own in a rules.mk.

VERSION := 1.0.0
BUILD ?= build
CFLAGS ?= -O2 -g
SANITIZE ?=
SHARED ?= $(abspath ../shared)
WITH_POSTGRESQL ?= yes
WITH_MQTT ?= yes

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
MAKEFLAGS += --no-builtin-rules --no-print-directory

# Debian packages that `make deps` installs.
DEBS := build-essential pkg-config gsoap libgsoap-dev libxml2-dev libssl-dev libevent-dev \
	libcurl4-openssl-dev libsqlite3-dev libglib2.0-dev libjansson-dev zlib1g-dev check curl \
	libpq-dev libmosquitto-dev libmimalloc-dev
# And those that only `make deps-all` adds, for lint, interop, fuzzing and the benchmark.
DEBS_ALL := clang clang-format clang-tidy libclang-rt-dev shellcheck flake8

PACKAGES := glib-2.0 libxml-2.0 openssl libevent libevent_openssl libcurl sqlite3 jansson zlib
LEFT_OUT :=
ifeq ($(WITH_POSTGRESQL),yes)
PACKAGES += libpq
FEATURES += -DWSN_WITH_POSTGRESQL
else
LEFT_OUT += src/store/postgresql%
endif
ifeq ($(WITH_MQTT),yes)
PACKAGES += libmosquitto
FEATURES += -DWSN_WITH_MQTT
else
LEFT_OUT += src/binding/mqtt%
endif

# Asked on first use, because `make deps run` installs the packages after reading this file.
package_flags = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES) gsoap))
PACKAGE_FLAGS = $(eval PACKAGE_FLAGS := $$(package_flags))$(PACKAGE_FLAGS)
LIBS = -l:libgsoap.a $(shell pkg-config --libs $(PACKAGES)) -lm

WARNINGS := -Wall -Wextra -Wconversion -Werror
INCLUDES = -std=gnu11 -D_GNU_SOURCE -DWSN_VERSION='"$(VERSION)"' $(FEATURES) -Isrc $(PACKAGE_FLAGS)
CODEGEN = $(CFLAGS) -pthread -fPIC -fvisibility=hidden -fstack-protector-strong \
	$(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer)
COMPILE = $(CC) $(CPPFLAGS) $(INCLUDES) $(CODEGEN) -MMD -MP
LINK = $(CC) $(CODEGEN) $(LDFLAGS) -Wl,--as-needed

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
SOURCES := $(filter-out src/cmd/% $(LEFT_OUT),$(wildcard src/*/*.c src/*/*/*.c))
OBJECTS := $(call objects,$(SOURCES))
# Everything but the commands, with internal names visible: for the commands and the tests.
INTERNAL := $(BUILD)/libinternal.a
# Objects wait for `deps` when it is a goal too.
AFTER_DEPS := $(filter deps deps-all,$(MAKECMDGOALS))

.PHONY: all deps deps-all clean help
all: ## build the daemon, the command line and the library

include $(wildcard gen/rules.mk src/*/rules.mk tests/rules.mk tests/*/rules.mk conf/rules.mk)
include .ci/lint.mk

$(BUILD)/obj/%.o: %.c Makefile | $(AFTER_DEPS)
	@mkdir -p $(@D)
	@echo "  CC   $<"
	@$(COMPILE) $(WARNINGS) -c $< -o $@

$(INTERNAL): $(OBJECTS)
	@rm -f $@
	@$(AR) qcsT $@ $^

# Someone who only wants to run the broker is spared the servers that the tests use.
SPARED := $(if $(filter-out deps run demo,$(MAKECMDGOALS)),,$(if $(filter run demo,$(MAKECMDGOALS)),mosquitto postgresql))

deps: ## install the Debian packages that building and `make test` need
	@.ci/install-packages $(filter-out $(SPARED),$(sort $(DEBS)))

deps-all: ## install those for lint, interop, fuzzing and the benchmark too
	@.ci/install-packages $(sort $(DEBS) $(DEBS_ALL))

clean: ## remove what was built
	rm -rf build gen/out

help:
	@grep -hE '^[a-z-]+:.*## ' $(filter-out %.d,$(MAKEFILE_LIST)) | \
		sed -E 's/:.*## /\t/' | sort | expand -t 16

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)

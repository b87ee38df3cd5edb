# Installation, and the Debian package. What only they need is in conf/package.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
DEB_MAINTAINER ?= wsnd maintainers

# By name, since the users, rules and keys that someone adds to conf/ are not for installing.
SAMPLE_CONF := $(addprefix conf/,notification.cfg subscribers.cfg consumer.cfg \
	topics/example-topicset.xml) $(wildcard conf/envelopes/*.xml)

FILL_IN = sed 's|@VERSION@|$(VERSION)|; s|@BINDIR@|$(BINDIR)|; s|@DATADIR@|$(DATADIR)|'
# Ends a pipeline, and is followed by the path that its output gets.
INSTALL_AS = install -D -m 644 /dev/stdin $(DESTDIR)

$(BUILD)/%.roff: $(BUILD)/% conf/package/help-to-roff
	@conf/package/help-to-roff $< >$@
$(BUILD)/wsnctl.bash: $(BUILD)/wsnctl
	@$< completion >$@
# Made with the rest, so that `sudo make install` leaves none of root's files in the build folder.
all: $(BUILD)/wsnd.roff $(BUILD)/wsnctl.roff $(BUILD)/wsnctl.bash

install_manual = sed -e '/^@HELP@/{r $(BUILD)/$(1).roff' -e 'd}' conf/package/$(1).$(2).in | \
	$(FILL_IN) | $(INSTALL_AS)$(DATADIR)/man/man$(2)/$(1).$(2)

.PHONY: install install-commands install-library deb
install: install-commands install-library ## install under PREFIX (/usr/local), within DESTDIR if set

install-commands: all
	install -D -t $(DESTDIR)$(BINDIR) $(BUILD)/wsnd $(BUILD)/wsnctl
	for file in $(SAMPLE_CONF); do \
		install -D -m 644 $$file $(DESTDIR)$(DATADIR)/wsnd/$$file || exit; done
	install -m 644 conf/package/alerts.yml $(DESTDIR)$(DATADIR)/wsnd
	install -D -m 644 -t $(DESTDIR)$(DATADIR)/doc/wsnd $(wildcard docs/*.md docs/*.png docs/*.svg)
	install -D -m 644 $(BUILD)/wsnctl.bash $(DESTDIR)$(DATADIR)/bash-completion/completions/wsnctl
	$(call install_manual,wsnd,8)
	$(call install_manual,wsnctl,1)
	$(FILL_IN) conf/package/wsnd.service.in | $(INSTALL_AS)$(PREFIX)/lib/systemd/system/wsnd.service
	install -D -m 644 conf/package/wsnd.sysusers $(DESTDIR)$(PREFIX)/lib/sysusers.d/wsnd.conf

install-library: all
	install -D -m 644 -t $(DESTDIR)$(INCLUDEDIR) src/wsn.h
	install -D -m 644 -t $(DESTDIR)$(LIBDIR) $(BUILD)/libwsn.a
	install -m 644 $(BUILD)/libwsn.so $(DESTDIR)$(LIBDIR)/libwsn.so.$(VERSION)
	ln -sf libwsn.so.$(VERSION) $(DESTDIR)$(LIBDIR)/$(SONAME)
	ln -sf $(SONAME) $(DESTDIR)$(LIBDIR)/libwsn.so
	install -d $(DESTDIR)$(LIBDIR)/pkgconfig
	sed -e 's|@VERSION@|$(VERSION)|; s|@LIBDIR@|$(LIBDIR)|; s|@INCLUDEDIR@|$(INCLUDEDIR)|' \
		-e 's|@LIBS@|$(strip $(filter-out -l:libgsoap.a,$(LIBS)))|' \
		src/api/libwsn.pc.in >$(DESTDIR)$(LIBDIR)/pkgconfig/libwsn.pc
	chmod 644 $(DESTDIR)$(LIBDIR)/pkgconfig/libwsn.pc

deb: all ## build a Debian package of the daemon and wsnctl, into the build folder
	+@MAKE='$(MAKE)' conf/package/make-deb $(VERSION) "$(DEB_MAINTAINER)" $(BUILD)

# Installation.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share

# By name, since the users, rules and keys that someone adds to conf/ are not for installing.
SAMPLE_CONF := $(addprefix conf/,notification.cfg subscribers.cfg consumer.cfg \
	topics/example-topicset.xml) $(wildcard conf/envelopes/*.xml)

.PHONY: install install-commands install-library
install: install-commands install-library ## install under PREFIX (/usr/local), within DESTDIR if set

install-commands: all
	install -D -t $(DESTDIR)$(BINDIR) $(BUILD)/wsnd $(BUILD)/wsnctl
	for file in $(SAMPLE_CONF); do \
		install -D -m 644 $$file $(DESTDIR)$(DATADIR)/wsnd/$$file || exit; done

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

DEBS_ALL += fakeroot git systemd prometheus man-db

# `make check-package T=deb` or `T=clone` checks only that one.
.PHONY: check-package
check-package: deb ## install the .deb, and a build from a git clone, in a temporary root, and run them
	+@MAKE='$(MAKE)' tests/package/check $(BUILD)/wsnd_$(VERSION)_$$(dpkg --print-architecture).deb $(T)

PACKAGES += libxcrypt
DEBS += libcrypt-dev

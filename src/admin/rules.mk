$(call objects,src/admin/assets.c): $(wildcard src/admin/assets/*)

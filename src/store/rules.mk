# The store's tests start a database server of their own.

DEBS += postgresql

ifneq ($(WITH_POSTGRESQL),yes)
TESTS_LEFT_OUT += tests/unit/store_cluster_test.c tests/e2e/cluster_test.c
endif

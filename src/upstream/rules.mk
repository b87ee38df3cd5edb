# The hand-over between nodes needs a cluster.
ifneq ($(WITH_POSTGRESQL),yes)
TESTS_LEFT_OUT += tests/e2e/upstream_cluster_test.c
endif

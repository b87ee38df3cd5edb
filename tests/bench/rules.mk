# The benchmark. docs/performance.md describes the variables.

DEBS_ALL += linux-perf

CXF ?= yes
JAVA_FLAGS ?= -XX:+UseParallelGC -Xmx512m
BENCH := $(BUILD)/tests/bench/bench
BENCH_OPTIONS = --build $(BUILD) \
	$(if $(filter no,$(CXF)),--without-cxf,--class-path '$(CXF_CLASS_PATH)' --java-flags='$(JAVA_FLAGS)') \
	$(if $(filter yes,$(PERF)),--perf) $(if $(SET),--set '$(SET)') \
	$(addprefix --seconds ,$(DURATION)) $(addprefix --repeats ,$(REPEATS)) \
	$(addprefix --warmup ,$(WARMUP)) $(addprefix --scale ,$(SCALE)) \
	$(addprefix --connections ,$(CONNECTIONS))

$(BENCH): $(call objects,$(wildcard tests/bench/*.c))
	@mkdir -p $(@D)
	@$(LINK) $^ $(LIBS) -o $@

.PHONY: bench
bench: all $(BENCH) $(if $(filter no,$(CXF)),,cxf) ## measure wsnd beside Apache CXF
	@$(BENCH) $(BENCH_OPTIONS) $(CASES)

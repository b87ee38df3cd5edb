# The benchmark. docs/performance.md describes the variables.

DEBS_ALL += linux-perf openssl mosquitto

CXF ?= yes
# Each of the three properties removes a cost that the JVM adds to every message: a new thread if
# there are only two cores, and two searches of the class path.
JAVA_FLAGS ?= -XX:+UseParallelGC -Xmx512m \
	-Djava.util.concurrent.ForkJoinPool.common.parallelism=2 \
	-Djavax.xml.transform.TransformerFactory=com.sun.org.apache.xalan.internal.xsltc.trax.TransformerFactoryImpl \
	-Djavax.xml.xpath.XPathFactory:http://java.sun.com/jaxp/xpath/dom=com.sun.org.apache.xpath.internal.jaxp.XPathFactoryImpl
BENCH := $(BUILD)/tests/bench/bench
BENCH_OPTIONS = --build $(BUILD) \
	$(if $(filter no,$(CXF)),--without-cxf,--class-path '$(CXF_CLASS_PATH)' --java-flags='$(JAVA_FLAGS)') \
	$(if $(filter yes,$(PERF)),--perf) $(if $(SET),--set '$(SET)') \
	$(addprefix --seconds ,$(DURATION)) $(addprefix --repeats ,$(REPEATS)) \
	$(addprefix --warmup ,$(WARMUP)) $(addprefix --scale ,$(SCALE)) \
	$(addprefix --connections ,$(CONNECTIONS))

$(BENCH): $(call objects,$(wildcard tests/bench/*.c) tests/support/postgresql.c \
		$(wildcard tests/support/camera*.c)) $(BUILD)/libwsn.a
	@mkdir -p $(@D)
	@$(LINK) $^ $(LIBS) -o $@

.PHONY: bench
bench: all $(BENCH) $(if $(filter no,$(CXF)),,cxf) ## measure wsnd beside Apache CXF
	@$(BENCH) $(BENCH_OPTIONS) $(CASES)

/* topic_support.h: short ways to make topics, patterns and sets, for tests. */
#pragma once

#include <libxml/xpath.h>

#include "base/names.h"
#include "support/suite.h"
#include "topic/pattern.h"

#define TOPIC_XMLNS " xmlns:wstop='" WSN_NS_WSTOP "' xmlns:p='urn:p' xmlns:v='urn:v'"
#define TOPIC_SET(body) "<wstop:TopicSet" TOPIC_XMLNS ">" body "</wstop:TopicSet>"
#define TOPIC_NAMESPACE(attributes, body)                                                          \
    "<wstop:TopicNamespace" TOPIC_XMLNS " " attributes ">" body "</wstop:TopicNamespace>"
#define MARK " wstop:topic='true'"

/* The set of the worked examples, TP-24 to TP-40. */
#define PLANT_SET                                                                                  \
    TOPIC_SET("<p:boiler" MARK "><temp" MARK "><alarm" MARK "/></temp><alarm" MARK "/>"            \
              "<v:burner" MARK "><alarm" MARK "/></v:burner></p:boiler>"                           \
              "<p:pump><flow" MARK "/></p:pump>")

xmlDoc *topic_test_xml(const char *text);

/* With `p` and `q` bound to urn:p, and `v` to urn:v. */
wsn_expression *topic_test_expression(const char *dialect, const char *text);
wsn_topic *topic_test_topic(const char *text);
wsn_pattern *topic_test_pattern(const char *dialect, const char *text);

/* From one or two documents, called a.xml and b.xml. */
wsn_status topic_test_load(bool fixed, const char *a, const char *b, wsn_topic_set **out,
                           wsn_error *err);
wsn_topic_set *topic_test_set(bool fixed, const char *a, const char *b);

/* The text of each topic, in alphabetical order and with spaces. */
char *topic_test_list(const GPtrArray *topics);

/* What libxml2 alone makes of `text`, with the same prefixes and `wstop`. */
xmlXPathObject *topic_test_plain_xpath(const char *text, xmlDoc *document);

/* One of the words of `choices`, which `;` separates. */
void topic_test_append_any(GString *out, GRand *random, const char *choices);

#define ASSERT_SAYS(err, words) ck_assert_msg(strstr((err).text, words), "%s", (err).text)

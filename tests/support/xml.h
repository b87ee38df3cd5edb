/* xml.h: judging XML by XPath, by its canonical form and by the standards' schemas.
 *
 * Expressions here and bodies in client.h can use these prefixes: s11 s12 wsa wsnt br wstop bf r
 * rp rl wsse wsu xsi xsd wsdl petals wsnd, and t (urn:test) for payloads and topics. */
#pragma once

#include "support/wire.h"

/* Those prefixes, as xmlns attributes. */
const char *xml_declarations(void);

/* The result as a string, a number, or the first node (which must exist). */
const char *xpath(const wire *message, const char *expression);
int xpath_count(const wire *message, const char *nodes);
xmlNode *xpath_node(const wire *message, const char *nodes);

/* The text of every node, joined by blanks. */
const char *xpath_all(const wire *message, const char *nodes);

/* The text of the first node, a QName or topic path, with each "prefix:" as "{namespace}". */
const char *xpath_expanded(const wire *message, const char *nodes);

/* An xsd:dateTime that must be in UTC with `Z`, in milliseconds since 1970. */
int64_t xpath_time_ms(const wire *message, const char *nodes);

/* Compares xpath(); and requires an expression to be true. Both show the message if not. */
#define assert_xpath(message, expression, expected)                                                \
    assert_xpath_at(__FILE__, __LINE__, message, expression, expected)
#define assert_has(message, expression)                                                            \
    assert_xpath(message, test_text("boolean(%s)", expression), "true")
void assert_xpath_at(const char *file, int line, const wire *message, const char *expression,
                     const char *expected);

/* Requires the same canonical XML with comments, and that every namespace binding in scope
 * anywhere in `sent` is in scope at that place in `arrived`. */
void assert_same_payload(xmlNode *sent, xmlNode *arrived);

/* Validates a SOAP envelope against the standards' schemas, leniently if its Body holds an element
 * that no standard defines, as a raw delivery does. It ignores other bodies, and does nothing
 * without the shared folder. The client and the peers call it on all that they receive. */
void assert_valid(const wire *message);

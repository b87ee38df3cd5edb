/* names.h: the namespaces and dialects that several parts of the broker speak of. */
#pragma once

#define WSN_NS_SOAP11 "http://schemas.xmlsoap.org/soap/envelope/"
#define WSN_NS_SOAP12 "http://www.w3.org/2003/05/soap-envelope"
#define WSN_NS_WSA "http://www.w3.org/2005/08/addressing"
#define WSN_NS_XSI "http://www.w3.org/2001/XMLSchema-instance"
#define WSN_NS_WSNT "http://docs.oasis-open.org/wsn/b-2"
#define WSN_NS_BROKERED "http://docs.oasis-open.org/wsn/br-2"
#define WSN_NS_WSTOP "http://docs.oasis-open.org/wsn/t-1"
#define WSN_NS_ONVIF_TOPICS "http://www.onvif.org/ver10/topics"
#define WSN_NS_PETALS "http://www.ebmwebsourcing.com/wsstar/wsnb/ws-resource"
/* Our own headers, policies and extensions. */
#define WSN_NS_WSND "urn:wsnd:1"

#define WSN_DIALECT_SIMPLE WSN_NS_WSTOP "/TopicExpression/Simple"
#define WSN_DIALECT_CONCRETE WSN_NS_WSTOP "/TopicExpression/Concrete"
#define WSN_DIALECT_FULL WSN_NS_WSTOP "/TopicExpression/Full"
#define WSN_DIALECT_XPATH "http://www.w3.org/TR/1999/REC-xpath-19991116"
#define WSN_DIALECT_CONCRETE_SET "http://www.onvif.org/ver10/tev/topicExpression/ConcreteSet"
#define WSN_DIALECT_ITEM_FILTER "http://www.onvif.org/ver10/tev/messageContentFilter/ItemFilter"

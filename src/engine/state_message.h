/* state_message.h: ONVIF's property events, which each give the state of one thing (ON-10). */
#pragma once

#include "base/message.h"

#define WSN_NS_ONVIF_SCHEMA "http://www.onvif.org/ver10/schema"

/* If `message` is such an event: the name of its property, which the caller frees, and in `*state`
 * the same event as Initialized, or NULL if it was Deleted. Otherwise NULL, and quickly. */
char *wsn_state_read(const wsn_message *message, wsn_message **state);

/* The event that says that a state is no more. */
wsn_message *wsn_state_deleted(const wsn_message *state);

/* A state as the body of a record, which is a stored format; and back, or NULL if it is damaged. */
char *wsn_state_to_body(const wsn_message *state);
wsn_message *wsn_state_from_body(const char *body);

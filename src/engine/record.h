/* record.h: a resource as a record of the store's catalogue. The JSON is a stored format. */
#pragma once

#include "engine/resource.h"

/* Whether records of this kind hold resources. */
bool wsn_record_is_resource(const char *kind);

wsn_status wsn_record_to_resource(const wsn_record *record, wsn_resource **out, wsn_error *err);

/* The body of its record, which is equal for equal resources. The caller frees. */
char *wsn_record_body(const wsn_resource *resource);

/* What people know it by: its entry's name and its peer's address. The caller frees. */
char *wsn_record_label(const wsn_resource *resource);

/* Creates or replaces its record: see wsn_store_write(). */
void wsn_record_write(wsn_store *store, const wsn_resource *resource, wsn_done done);

/* checks.h: judgements of single values, for wsn_field. Each text follows the key's name. */
#pragma once

#include "base/error.h"

wsn_status wsn_check_listen(const char *text, wsn_error *err);
wsn_status wsn_check_base_url(const char *text, wsn_error *err);
wsn_status wsn_check_path(const char *text, wsn_error *err);
wsn_status wsn_check_store(const char *text, wsn_error *err);
wsn_status wsn_check_networks(const char *text, wsn_error *err);
wsn_status wsn_check_address(const char *text, wsn_error *err);
wsn_status wsn_check_namespace(const char *text, wsn_error *err);
wsn_status wsn_check_prefix(const char *text, wsn_error *err);
wsn_status wsn_check_producer(const char *text, wsn_error *err);
wsn_status wsn_check_filter(const char *text, wsn_error *err);
wsn_status wsn_check_upstream(const char *text, wsn_error *err);

/* routes.h: the handlers behind the paths that openapi.json describes. */
#pragma once

#include "admin/inquiry.h"

wsn_status wsn_route_status(wsn_inquiry *request, wsn_error *err);
wsn_status wsn_route_reload(wsn_inquiry *request, wsn_error *err);
wsn_status wsn_route_topics(wsn_inquiry *request, wsn_error *err);
wsn_status wsn_route_metrics(wsn_inquiry *request, wsn_error *err);

wsn_status wsn_route_subscriptions(wsn_inquiry *request, wsn_error *err);
wsn_status wsn_route_pull_points(wsn_inquiry *request, wsn_error *err);
wsn_status wsn_route_publishers(wsn_inquiry *request, wsn_error *err);
wsn_status wsn_route_show(wsn_inquiry *request, wsn_error *err);
wsn_status wsn_route_delete(wsn_inquiry *request, wsn_error *err);
wsn_status wsn_route_pause(wsn_inquiry *request, wsn_error *err);
wsn_status wsn_route_resume(wsn_inquiry *request, wsn_error *err);
wsn_status wsn_route_retry(wsn_inquiry *request, wsn_error *err);
wsn_status wsn_route_skip(wsn_inquiry *request, wsn_error *err);
wsn_status wsn_route_move(wsn_inquiry *request, wsn_error *err);

wsn_status wsn_route_dead_letters(wsn_inquiry *request, wsn_error *err);
wsn_status wsn_route_dead_letter(wsn_inquiry *request, wsn_error *err);
wsn_status wsn_route_messages(wsn_inquiry *request, wsn_error *err);
wsn_status wsn_route_trace(wsn_inquiry *request, wsn_error *err);
wsn_status wsn_route_publish(wsn_inquiry *request, wsn_error *err);
wsn_status wsn_route_explain(wsn_inquiry *request, wsn_error *err);

wsn_status wsn_route_cluster(wsn_inquiry *request, wsn_error *err);
wsn_status wsn_route_cluster_action(wsn_inquiry *request, wsn_error *err);

wsn_status wsn_route_list_jobs(wsn_inquiry *request, wsn_error *err);
wsn_status wsn_route_read_job(wsn_inquiry *request, wsn_error *err);
wsn_status wsn_route_create_job(wsn_inquiry *request, wsn_error *err);
wsn_status wsn_route_change_job(wsn_inquiry *request, wsn_error *err);
wsn_status wsn_route_delete_job(wsn_inquiry *request, wsn_error *err);
wsn_status wsn_route_start_sync_job(wsn_inquiry *request, wsn_error *err);
wsn_status wsn_route_await_sync_job(wsn_inquiry *request, wsn_error *err);

/* A file that is built into the program; the argument is its name. */
wsn_status wsn_route_asset(wsn_inquiry *request, wsn_error *err);

/* replay.h: remembers tokens for as long as they could be accepted. Any thread may call. */
#pragma once

#include "base/error.h"

typedef struct wsn_replay wsn_replay;

/* Beyond `capacity` tokens the window shrinks, so memory is bounded and no replay gets through. */
wsn_replay *wsn_replay_new(int64_t window_ms, size_t capacity);
void wsn_replay_free(wsn_replay *replay);

/* Fails as WSN_UNAUTHENTICATED if a token made at `created_ms` is too far from now. */
wsn_status wsn_replay_check_time(const wsn_replay *replay, int64_t created_ms, int64_t now_ms,
                                 wsn_error *err);

/* Uses up a token that passed that check. Fails as WSN_UNAUTHENTICATED if it may have been used. */
wsn_status wsn_replay_use(wsn_replay *replay, uint64_t fingerprint, int64_t created_ms,
                          int64_t now_ms, wsn_error *err);

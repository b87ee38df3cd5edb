/* folder.h: making a data folder. */
#pragma once

#include "base/error.h"

/* Makes it and its missing parents, for this user only, so that they outlast a power cut. Fails as
 * WSN_BAD_CONFIG. */
wsn_status wsn_folder_make(const char *path, wsn_error *err);

/* password.h: password hashes, and the encoding in which secrets travel. Only for src/access. */
#pragma once

#include "base/error.h"

enum {
    WSN_PASSWORD_MAX_BYTES = 256,
};

/* Both are slow on purpose. The caller frees the hash, which is NULL if it cannot be made. */
char *wsn_password_hash(const char *password);
bool wsn_password_fits(const char *password, const char *hash);

/* Whether `hash` is whole, and of a method that is still thought strong. */
bool wsn_password_hash_is_usable(const char *hash);

/* The bytes that `text` encodes, or NULL if it is not Base64. Blanks are ignored. */
GString *wsn_base64_decode(const char *text);

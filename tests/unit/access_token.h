/* access_token.h: WS-Security UsernameTokens, made as the profile describes them. */
#pragma once

#include <stdint.h>

/* Now plus `offset_seconds`, as an xsd:dateTime. */
const char *token_time(int64_t offset_seconds);

/* Base64(SHA-1(nonce + created + password)), where `nonce` is the bytes and not their encoding. */
const char *token_digest(const char *nonce, const char *created, const char *password);

const char *token_base64(const char *text);

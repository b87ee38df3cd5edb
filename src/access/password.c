#include "access/password.h"

#include <crypt.h>
#include <openssl/crypto.h>
#include <string.h>

static char *hash_with(const char *password, const char *setting)
{
    g_autofree struct crypt_data *work = g_new0(struct crypt_data, 1);
    return g_strdup(crypt_rn(password, setting, work, sizeof *work));
}

char *wsn_password_hash(const char *password)
{
    char setting[CRYPT_GENSALT_OUTPUT_SIZE];
    if (!crypt_gensalt_rn("$y$", 0, NULL, 0, setting, sizeof setting))
        return NULL;
    return hash_with(password, setting);
}

bool wsn_password_fits(const char *password, const char *hash)
{
    g_autofree char *made = hash_with(password, hash);
    return made && strlen(made) == strlen(hash) && CRYPTO_memcmp(made, hash, strlen(hash)) == 0;
}

bool wsn_password_hash_is_usable(const char *hash)
{
    static const struct {
        const char *prefix;
        size_t last_field_bytes;
    } methods[] = { { "$y$", 43 }, { "$2b$", 53 }, { "$2y$", 53 }, { "$2a$", 53 }, { "$6$", 86 } };

    for (size_t i = 0; i < G_N_ELEMENTS(methods); i++)
        if (g_str_has_prefix(hash, methods[i].prefix))
            return strlen(strrchr(hash, '$') + 1) == methods[i].last_field_bytes &&
                   crypt_checksalt(hash) != CRYPT_SALT_INVALID;
    return false;
}

GString *wsn_base64_decode(const char *text)
{
    g_autoptr(GString) bytes = g_string_sized_new(strlen(text) + 3);
    for (const char *c = text; *c; c++) {
        if (g_ascii_isalnum(*c) || *c == '+' || *c == '/' || *c == '=')
            g_string_append_c(bytes, *c);
        else if (!g_ascii_isspace(*c))
            return NULL;
    }
    while (bytes->len % 4 != 0)
        g_string_append_c(bytes, '=');
    if (bytes->len > 0) {
        gsize size = 0;
        g_base64_decode_inplace(bytes->str, &size);
        g_string_truncate(bytes, size);
    }
    return g_steal_pointer(&bytes);
}

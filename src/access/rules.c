#include "access/rules.h"

#include <string.h>

#include "access/grant.h"
#include "access/lines.h"
#include "base/names.h"

#define EXAMPLE "write it like: alice publish, subscribe news/sport"

typedef struct {
    const wsn_rules_options *options;
    wsn_rules *rules;
    const wsn_rules_realm *realm; /* NULL under a heading that names none */
} reader;

static void clear_grant(void *context)
{
    wsn_grant *cleared = context;
    g_clear_pointer(&cleared->topics, wsn_pattern_unref);
}

static GArray *grants_new(void)
{
    GArray *grants = g_array_new(FALSE, FALSE, sizeof(wsn_grant));
    g_array_set_clear_func(grants, clear_grant);
    return grants;
}

static const wsn_rules_realm *find_realm(const wsn_rules_options *options, const char *name)
{
    for (size_t i = 0; i < options->realm_count; i++)
        if (g_str_equal(options->realms[i].name, name))
            return &options->realms[i];
    return NULL;
}

static wsn_status parse_heading(reader *in, char *content, wsn_error *err)
{
    bool is_closed = g_str_has_suffix(content, "]");
    in->realm = find_realm(in->options, g_strstrip(g_strdelimit(content, "[]", ' ')));
    if (in->realm && is_closed)
        return WSN_OK;
    g_autoptr(GString) headings = g_string_new(NULL);
    for (size_t i = 0; i < in->options->realm_count; i++)
        g_string_append_printf(headings, " [%s]", in->options->realms[i].name);
    return wsn_fail(err, WSN_BAD_CONFIG, "a heading names a realm, so it is one of:%s",
                    headings->str);
}

static GArray *grants_of(wsn_rules *rules, const char *identity)
{
    GArray *grants = g_hash_table_lookup(rules->by_identity, identity);
    if (!grants) {
        grants = grants_new();
        g_hash_table_insert(rules->by_identity, g_string_chunk_insert(rules->names, identity),
                            grants);
    }
    return grants;
}

/* Backslashes stay, since a certificate's subject has them. */
static char *closing_quote(char *text)
{
    for (char *c = text; *c; c += *c == '\\' && c[1] ? 2 : 1)
        if (*c == '"')
            return c;
    return NULL;
}

static wsn_status parse_who(wsn_rules *rules, char **next, GArray **grants, wsn_error *err)
{
    bool is_quoted = **next == '"';
    char *name = *next + is_quoted;
    char *end = is_quoted ? closing_quote(name) : name + strcspn(name, " \t");
    if (!end)
        return wsn_fail(err, WSN_BAD_CONFIG, "the identity lacks its closing \"");
    *next = *end ? end + 1 : end;
    *end = '\0';
    bool is_list = strchr(name, ',') && !strchr(name, '=');
    if (!is_quoted && (is_list || strpbrk(name, ":'\"") || g_str_has_prefix(name, "\u201c")))
        return wsn_fail(
            err, WSN_BAD_CONFIG,
            "a rule starts with one identity, bare or in straight \"quotes\"; " EXAMPLE);

    if (!is_quoted && g_str_equal(name, "*"))
        *grants = rules->for_identified;
    else if (!is_quoted && g_str_equal(name, "anonymous"))
        *grants = rules->for_anonymous;
    else
        *grants = grants_of(rules, name);
    return WSN_OK;
}

static unsigned rights_named(const char *word)
{
    static const struct {
        const char *word;
        unsigned rights;
    } words[] = { { "publish", 1U << WSN_MAY_PUBLISH },
                  { "subscribe", 1U << WSN_MAY_SUBSCRIBE },
                  { "manage", 1U << WSN_MAY_MANAGE },
                  { "all", ~0U } };
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (g_ascii_strcasecmp(word, words[i].word) == 0)
            return words[i].rights;
    return 0;
}

static wsn_status parse_rights(char **next, unsigned *rights, wsn_error *err)
{
    do {
        *next += strspn(*next, ", \t");
        g_autofree char *word = g_strndup(*next, strcspn(*next, ", \t"));
        if (!rights_named(word))
            return wsn_fail(err, WSN_BAD_CONFIG,
                            "expected publish, subscribe, manage or all, not \"%s\"; " EXAMPLE,
                            word);
        *rights |= rights_named(word);
        *next += strlen(word);
        *next += strspn(*next, " \t");
    } while (**next == ',');
    return WSN_OK;
}

/* Clients may use a prefix that nobody declared, but in a rule it would silently grant nothing. */
static wsn_status check_prefixes(const wsn_pattern *pattern, wsn_error *err)
{
    g_autoptr(wsn_expression) expression = wsn_pattern_to_expression(pattern);
    g_auto(GStrv) steps = g_strsplit_set(expression->text, "/| ", -1);
    for (char **step = steps; *step; step++) {
        char *colon = strchr(*step, ':');
        if (!colon)
            continue;
        *colon = '\0';
        if (!wsn_expression_uri(expression, *step))
            return wsn_fail(err, WSN_BAD_CONFIG,
                            "no topic file of this realm declares the prefix %s; add the setting "
                            "prefix.%s = URI",
                            *step, *step);
    }
    return WSN_OK;
}

/* The dialect allows no blanks around |, but people write them. */
static wsn_expression *expression_of(const char *text)
{
    g_auto(GStrv) branches = g_strsplit(text, "|", -1);
    for (char **branch = branches; *branch; branch++)
        g_strstrip(*branch);
    g_autofree char *joined = g_strjoinv("|", branches);
    return wsn_expression_new(WSN_DIALECT_FULL, joined);
}

static wsn_status parse_topics(const char *text, const wsn_topic_set *set, wsn_pattern **out,
                               wsn_error *err)
{
    if (!*text)
        return wsn_fail(err, WSN_BAD_CONFIG, "the topics are missing (* is all); " EXAMPLE);
    if (g_str_equal(text, "*"))
        return WSN_OK;

    g_autoptr(wsn_expression) expression = expression_of(text);
    g_autoptr(wsn_pattern) pattern = NULL;
    if (wsn_pattern_parse(expression, set, &pattern, err) != WSN_OK)
        return wsn_error_prefix(err, "put commas between rights and | between topics: ");
    if (wsn_pattern_path_count(pattern) == 0)
        return wsn_fail(err, WSN_BAD_CONFIG, "topics are paths such as news//. or a/*, not XPath");
    WSN_TRY(check_prefixes(pattern, err));
    *out = g_steal_pointer(&pattern);
    return WSN_OK;
}

static wsn_status parse_line(void *context, char *content, wsn_error *err)
{
    reader *in = context;
    if (*content == '[')
        return parse_heading(in, content, err);

    GArray *grants = NULL;
    wsn_grant parsed = { 0 };
    WSN_TRY(parse_who(in->rules, &content, &grants, err));
    WSN_TRY(parse_rights(&content, &parsed.rights, err));
    if (!in->realm)
        return WSN_OK;
    WSN_TRY(parse_topics(content, in->realm->topics, &parsed.topics, err));
    parsed.realm = g_string_chunk_insert_const(in->rules->names, in->realm->name);
    g_array_append_val(grants, parsed);
    in->rules->count++;
    return WSN_OK;
}

static wsn_rules *rules_new(void)
{
    wsn_rules *rules = g_new0(wsn_rules, 1);
    rules->by_identity =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
    rules->for_identified = grants_new();
    rules->for_anonymous = grants_new();
    rules->names = g_string_chunk_new(256);
    return rules;
}

wsn_status wsn_rules_load(const wsn_rules_options *options, GPtrArray *problems, wsn_rules **out,
                          wsn_error *err)
{
    g_auto(GStrv) lines = NULL;
    WSN_TRY(wsn_lines_read(options->path, &lines, err));
    g_autoptr(wsn_rules) rules = lines || options->authentication_is_on ? rules_new() : NULL;
    reader in = { options, rules, find_realm(options, "business") };
    if (lines)
        WSN_TRY(wsn_lines_parse(options->path, lines, parse_line, &in, problems, err));
    *out = g_steal_pointer(&rules);
    return WSN_OK;
}

void wsn_rules_free(wsn_rules *rules)
{
    if (!rules)
        return;
    g_hash_table_unref(rules->by_identity);
    g_clear_pointer(&rules->users, g_hash_table_unref);
    g_array_unref(rules->for_identified);
    g_array_unref(rules->for_anonymous);
    g_string_chunk_free(rules->names);
    g_free(rules);
}

void wsn_rules_bind_users(wsn_rules *rules, const wsn_users *users)
{
    rules->users = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; users && i < wsn_users_count(users); i++)
        g_hash_table_add(rules->users,
                         g_string_chunk_insert(rules->names, wsn_users_at(users, i)->name));
}

size_t wsn_rules_count(const wsn_rules *rules)
{
    return rules->count;
}

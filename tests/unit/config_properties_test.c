#include <string.h>

#include "config/properties.h"
#include "support/scope.h"

static void append_entry(void *text, const wsn_log_entry *entry)
{
    g_string_append_printf(text, "!%s", entry->text);
}

/* `expected` has [LINE key=value] for each property, then the start of the first finding. */
static const struct {
    const char *why, *text, *expected;
} cases[] = {
    { "empty", "", "" },
    { "three separators", "a=1\nb: 2\nc 3\nd = = 4", "[1 a=1][2 b=2][3 c=3][4 d== 4]" },
    { "no value", "a\nb=\n", "[1 a=][2 b=]" },
    { "comments", "# a=1\n  ! b=2 \\\nc=3 # d", "[3 c=3 # d]" },
    { "line ends", "a=1\r\nb=2\rc=3\n\nd=4", "[1 a=1][2 b=2][3 c=3][5 d=4]" },
    { "a BOM and blanks", "\ufeff a\t=\u00a01 \t\u00a0\n", "[1 a=1]" },
    { "a no-break space after the key", "a\u00a0= 1", "[1 a=1]" },
    { "continuation", "a=1,\\\n   2,\\ \r\n #3\nb=4\\", "[1 a=1,2,#3][4 b=4]" },
    { "an escaped backslash at the end", "a=1\\\\\nb=2", "[1 a=1\\][2 b=2]" },
    { "as Java writes it", "a\\ b\\=c=http\\://h\\:1/\\#\\t", "[1 a b=c=http://h:1/#\t]" },
    { "Unicode", "é=\\u00e9\\ud83d\\ude00\\u0020", "[1 é=é\U0001f600 ]" },
    { "Latin-1 in a comment", "# caf\xe9\na=1", "[2 a=1]" },
    { "Latin-1 in a value", "a=caf\xe9\nb=2", "[2 b=2]!f:1: this line is not UTF-8" },
    { "a Windows path", "a=C:\\keys", "!f:1: a backslash here" },
    { "a short escape", "a=\\u00", "!f:1: a backslash here" },
    { "half a pair", "a=\\ud83d", "!f:1: a backslash here" },
    { "a zero", "a=\\u0000", "!f:1: a backslash here" },
    { "no key", "\n= 1", "!f:2: the key is missing" },
};

static const char *parse(const char *bytes, size_t size)
{
    g_autoptr(wsn_findings) findings = wsn_findings_new();
    g_autoptr(GPtrArray) properties = wsn_properties_parse(bytes, size, "f", findings);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < properties->len; i++) {
        const wsn_property *property = properties->pdata[i];
        g_string_append_printf(text, "[%s %s=%s]", property->place + strlen("f:"), property->key,
                               property->value);
    }
    wsn_findings_report(findings, &(wsn_log){ .write = append_entry, .context = text }, NULL);
    return test_text("%s", text->str);
}

START_TEST(text_gives_properties)
{
    const char *got = parse(cases[_i].text, strlen(cases[_i].text)), *expected = cases[_i].expected;
    ck_assert_msg(strchr(expected, '!') ? g_str_has_prefix(got, expected) : !strcmp(got, expected),
                  "%s: %s", cases[_i].why, got);
}
END_TEST

START_TEST(utf16_is_named)
{
    assert_contains(parse("\xff\xfez\0=\0", 6), "UTF-16");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("properties");
    TCase *tc = test_case(suite, "syntax");
    ADD_TABLE_TEST(tc, text_gives_properties, cases);
    tcase_add_test(tc, utf16_is_named);
    return suite;
}

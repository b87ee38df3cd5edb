#include "unit/filter_random.h"

#include "unit/topic_support.h"

#define CONSTANTS "'x';\"x\";'xy';'';'1';' 1';'é';\"it's\";1;2;1.0;.5;0"

static void append_content(GString *out, GRand *random, int depth)
{
    static const char *const names[] = { "a", "a", "b", "p:a", "div" };
    for (int count = g_rand_int_range(random, 0, 5); count > 0; count--) {
        if (depth == 0 || g_rand_int_range(random, 0, 3) == 0) {
            topic_test_append_any(out, random, "x;y;1; 1;2;-1;é;it's;<!--x-->;<![CDATA[x]]>");
            continue;
        }
        const char *name = names[g_rand_int_range(random, 0, G_N_ELEMENTS(names))];
        g_string_append_printf(out, "<%s", name);
        topic_test_append_any(out, random, ";; k='x'; k='1'; k=''; k='2' p:k='xy'");
        g_string_append_c(out, '>');
        append_content(out, random, depth - 1);
        g_string_append_printf(out, "</%s>", name);
    }
}

char *filter_random_payload(GRand *random)
{
    GString *out = g_string_new("<r xmlns:p='urn:p' k='x'>");
    append_content(out, random, 3);
    append_content(out, random, 2);
    return g_string_free(g_string_append(out, "</r>"), false);
}

static void append_step(GString *out, GRand *random, int depth)
{
    if (g_rand_int_range(random, 0, 6) == 0) {
        topic_test_append_any(out, random, ".;..;@k;@*;@q:k");
        return;
    }
    if (g_rand_int_range(random, 0, 3) == 0)
        topic_test_append_any(out, random,
                              "descendant::;ancestor-or-self::;parent::;following-sibling::;"
                              "preceding::;self::;child :: ;preceding-sibling::;following::");
    topic_test_append_any(out, random, "a;a;b;p:a;q:*;*;*;div;text();node()");
    while (depth > 0 && g_rand_int_range(random, 0, 4) == 0) {
        g_string_append_c(out, '[');
        if (g_rand_boolean(random))
            topic_test_append_any(out, random, "1;2;last();position() > 1");
        else
            filter_random_expression(out, random, depth - 1);
        g_string_append_c(out, ']');
    }
}

static void append_path(GString *out, GRand *random, int depth)
{
    if (depth > 0 && g_rand_int_range(random, 0, 5) == 0) {
        g_string_append_c(out, '(');
        append_path(out, random, depth - 1);
        g_string_append(out, " | ");
        append_path(out, random, depth - 1);
        topic_test_append_any(out, random, ");)[2];)/..;)//a");
        return;
    }
    topic_test_append_any(out, random, ";;//;/r/");
    append_step(out, random, depth);
    while (g_rand_int_range(random, 0, 3) == 0) {
        topic_test_append_any(out, random, "/;//");
        append_step(out, random, depth);
    }
}

/* In a form, E is an expression, P a path and C a constant. */
void filter_random_expression(GString *out, GRand *random, int depth)
{
    g_autoptr(GString) form = g_string_new(NULL);
    topic_test_append_any(form, random,
                          depth == 0
                              ? "P;P;C;string();name()"
                              : "P;E = E;P=P;P != P;P <= P;P>P;C < P;(E) and E;E or E;not(E);"
                                "count(P) * 2;sum(P) div 2;- E;E + E;contains(E, E);(/) = E;"
                                "concat(E,E, C);translate(E, C, C);local-name(P);E - -C;"
                                "substring-after(E, C);substring-before(E, C);boolean(E)");
    for (const char *c = form->str; *c; c++) {
        if (*c == 'E')
            filter_random_expression(out, random, depth - 1);
        else if (*c == 'P')
            append_path(out, random, depth);
        else if (*c == 'C')
            topic_test_append_any(out, random, CONSTANTS);
        else
            g_string_append_c(out, *c);
    }
}

void filter_random_comparison(GString *out, GRand *random)
{
    g_autoptr(GString) subject = g_string_new(NULL), constant = g_string_new(NULL);
    topic_test_append_any(subject, random,
                          "a;//a; // a;//p:a;//q:a;//@k;@k;a/b;//text();.;a|b;(//a)[2];string(a);"
                          "//*[@k = 'x'];normalize-space(b);count(a);-a;nothing");
    topic_test_append_any(constant, random, CONSTANTS);
    bool is_reversed = g_rand_int_range(random, 0, 4) == 0;
    bool is_wrapped = g_rand_int_range(random, 0, 4) == 0;

    if (is_wrapped)
        topic_test_append_any(out, random, "boolean(;(;not(");
    g_string_append(out, is_reversed ? constant->str : subject->str);
    topic_test_append_any(out, random, "=; = ;=;=;!=;<;<=;>;>=");
    g_string_append(out, is_reversed ? subject->str : constant->str);
    g_string_append(out, is_wrapped ? ")" : "");
    topic_test_append_any(out, random,
                          ";;;;;;;; or b; = 'x'; and a; and //a='x' and b; or a and b; and a or b");
}

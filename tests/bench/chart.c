#include "bench/chart.h"

#include <glib.h>
#include <stdbool.h>

enum {
    WIDTH = 820,
    TOP = 64,
    ROW = 46,
    BAR = 16,
    BARS_LEFT = 300,
    LONGEST_BAR = 400
};

static void draw_pair(GString *svg, const bar_pair *pair, size_t top)
{
    static const char *const names[] = { "wsnd", "CXF" };
    static const char *const colours[] = { "#1f6fb5", "#d9822b" };

    g_autofree char *what = g_markup_escape_text(pair->what, -1);
    g_string_append_printf(svg, "<text x='%d' y='%zu' text-anchor='end'>%s</text>\n",
                           BARS_LEFT - 12, top + BAR + 5, what);
    for (size_t i = 0; i < 2; i++) {
        double length = LONGEST_BAR * pair->values[i] / MAX(pair->values[0], pair->values[1]);
        size_t y = top + i * (BAR + 1);
        g_string_append_printf(svg,
                               "<rect x='%d' y='%zu' width='%.1f' height='%d' fill='%s'/>"
                               "<text x='%.1f' y='%zu'>%s %s</text>\n",
                               BARS_LEFT, y, length, BAR, colours[i], BARS_LEFT + length + 6,
                               y + BAR - 3, names[i], pair->labels[i]);
    }
}

char *chart_draw(const bar_pair *pairs, size_t count)
{
    GString *svg = g_string_new(NULL);
    g_string_printf(svg,
                    "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%zu' "
                    "font-family='sans-serif' font-size='13' fill='#222'>\n"
                    "<rect width='100%%' height='100%%' fill='white'/>\n"
                    "<text x='16' y='26' font-size='16' font-weight='bold'>" CHART_TITLE "</text>\n"
                    "<text x='16' y='46' fill='#666'>Longer is better. Each pair of bars has its "
                    "own scale, from zero.</text>\n",
                    WIDTH, TOP + count * ROW);
    for (size_t i = 0; i < count; i++)
        draw_pair(svg, &pairs[i], TOP + i * ROW);
    return g_string_free(g_string_append(svg, "</svg>\n"), false);
}

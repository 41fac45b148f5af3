/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Draws a search as SVG. The program keeps the C locale for numbers. */
#include "tool/rbf/plot.h"

#include "base/save.h"

#include <math.h>

#define WIDTH 960
#define HEIGHT 480
#define PANEL_TOP 70
#define PANEL_WIDTH 380
#define PANEL_HEIGHT 340
#define N_TICKS 5
/* Shades span the accuracies from the best down to this part of the way to the worst, by rank. */
#define SHADED_PART 0.85

typedef struct Axis {
    const char *name;
    double least, most;
    gboolean logarithmic;
} Axis;

typedef struct Panel {
    int left;
    Axis x, y;
} Panel;

static double axis_part(const Axis *axis, double value)
{
    if (axis->most <= axis->least)
        return 0.5;
    value = CLAMP(value, axis->least, axis->most);
    return axis->logarithmic ? log(value / axis->least) / log(axis->most / axis->least)
                             : (value - axis->least) / (axis->most - axis->least);
}

static double panel_x(const Panel *panel, double value)
{
    return panel->left + PANEL_WIDTH * axis_part(&panel->x, value);
}

static double panel_y(const Panel *panel, double value)
{
    return PANEL_TOP + PANEL_HEIGHT * (1 - axis_part(&panel->y, value));
}

/* Fills ticks[2 * N_TICKS] with round values, and returns their number. */
static guint find_ticks(const Axis *axis, double *ticks)
{
    const double low = axis->logarithmic ? log10(axis->least) : axis->least;
    const double high = axis->logarithmic ? log10(axis->most) : axis->most;
    double step = axis->logarithmic ? 1 : pow(10, floor(log10((high - low) / N_TICKS)));
    guint n = 0;

    for (int i = 0; (high - low) / step > N_TICKS + 1; i++)
        step *= i % 3 == 1 ? 2.5 : 2;
    for (; high > low && (ceil(low / step) + n) * step <= high; n++) {
        const double tick = (ceil(low / step) + n) * step;

        ticks[n] = axis->logarithmic ? pow(10, tick) : tick;
    }
    ticks[0] = n ? ticks[0] : axis->least;
    return MAX(n, 1);
}

static void draw_frame(GString *svg, const Panel *panel)
{
    const int left = panel->left, bottom = PANEL_TOP + PANEL_HEIGHT;
    double ticks[2 * N_TICKS];

    for (guint i = 0, n = find_ticks(&panel->x, ticks); i < n; i++)
        g_string_append_printf(svg,
                               "<path d='M%.1f %dv%d' stroke='#ddd'/>"
                               "<text x='%.1f' y='%d' text-anchor='middle'>%g</text>\n",
                               panel_x(panel, ticks[i]), PANEL_TOP, PANEL_HEIGHT,
                               panel_x(panel, ticks[i]), bottom + 20, ticks[i]);
    for (guint i = 0, n = find_ticks(&panel->y, ticks); i < n; i++)
        g_string_append_printf(svg,
                               "<path d='M%d %.1fh%d' stroke='#ddd'/>"
                               "<text x='%d' y='%.1f' text-anchor='end'>%g</text>\n",
                               left, panel_y(panel, ticks[i]), PANEL_WIDTH, left - 10,
                               panel_y(panel, ticks[i]) + 4, ticks[i]);
    g_string_append_printf(
        svg,
        "<rect x='%d' y='%d' width='%d' height='%d' fill='none' stroke='#888'/>\n"
        "<text x='%d' y='%d' text-anchor='middle'>%s</text>\n"
        "<text transform='translate(%d %d) rotate(-90)' "
        "text-anchor='middle'>%s</text>\n",
        left, PANEL_TOP, PANEL_WIDTH, PANEL_HEIGHT, left + PANEL_WIDTH / 2, bottom + 44,
        panel->x.name, left - 58, PANEL_TOP + PANEL_HEIGHT / 2, panel->y.name);
}

static double percent(const NbAttempt *attempt)
{
    return 100 * attempt->score.accuracy;
}

/* From pale yellow to dark blue, as `shade` goes from 0 to 1. */
static void draw_dot(GString *svg, double x, double y, double shade, const NbAttempt *attempt)
{
    shade *= shade;
    g_string_append_printf(svg,
                           "<circle cx='%.1f' cy='%.1f' r='4' fill='#%02x%02x%02x'>"
                           "<title>cost %g, gamma %g: %.2f%%</title></circle>\n",
                           x, y, (int)(240 - 225 * shade), (int)(215 - 160 * shade),
                           (int)(120 + 20 * shade), attempt->settings.cost, attempt->settings.gamma,
                           percent(attempt));
}

static int compare_accuracies(gconstpointer a, gconstpointer b)
{
    const double first = percent(*(NbAttempt *const *)a), second = percent(*(NbAttempt *const *)b);

    return (first > second) - (first < second);
}

static void draw_record(GString *svg, const Panel *panel, const NbSearch *search)
{
    double record = -1;

    g_string_append(svg, "<path fill='none' stroke='#c22' stroke-width='2' d='");
    for (guint i = 0; i < nb_search_size(search); i++) {
        if (!search->attempts[i].done || percent(&search->attempts[i]) <= record)
            continue;
        g_string_append_printf(svg, record < 0 ? "M%.1f %.1f" : "H%.1fV%.1f", panel_x(panel, i + 1),
                               panel_y(panel, percent(&search->attempts[i])));
        record = percent(&search->attempts[i]);
    }
    g_string_append_printf(svg, "H%d'/>\n", panel->left + PANEL_WIDTH);
}

/* `done` goes from the worst to the best, so that the better lie on top. */
static void draw_panels(GString *svg, const NbSearch *search, const GPtrArray *done)
{
    const double lowest = percent(done->pdata[(guint)(done->len * (1 - SHADED_PART))]);
    const Axis accuracy = {"held-out accuracy, % (lower ones lie on the axis)", lowest,
                           percent(search->best), FALSE};
    const Panel map = {80,
                       {"cost", search->least.cost, search->most.cost, TRUE},
                       {"gamma", search->least.gamma, search->most.gamma, TRUE}};
    const Panel course = {560, {"fit", 0, nb_search_size(search), FALSE}, accuracy};

    draw_frame(svg, &map);
    draw_frame(svg, &course);
    for (guint i = 0; i < done->len; i++) {
        const NbAttempt *attempt = done->pdata[i];
        const double shade = axis_part(&accuracy, percent(attempt));

        draw_dot(svg, panel_x(&map, attempt->settings.cost), panel_y(&map, attempt->settings.gamma),
                 shade, attempt);
        draw_dot(svg, panel_x(&course, (double)(attempt - search->attempts + 1)),
                 panel_y(&course, percent(attempt)), shade, attempt);
    }
    draw_record(svg, &course, search);
    g_string_append_printf(svg,
                           "<circle cx='%.1f' cy='%.1f' r='9' fill='none' stroke='#c22' "
                           "stroke-width='2'/>\n",
                           panel_x(&map, search->best->settings.cost),
                           panel_y(&map, search->best->settings.gamma));
}

/* XML 1.0 has no way to write a control character. */
static char *escape(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);

    for (char *c = valid; *c; c++)
        *c = g_ascii_iscntrl(*c) ? ' ' : *c;
    return g_markup_escape_text(valid, -1);
}

gboolean nb_search_plot(const NbSearch *search, const char *title, const char *path, GError **error)
{
    g_autoptr(GString) svg = g_string_new(NULL);
    g_autoptr(GPtrArray) done = g_ptr_array_new();
    g_autofree char *heading = escape(title);

    for (guint i = 0; i < nb_search_size(search); i++) {
        if (search->attempts[i].done)
            g_ptr_array_add(done, &search->attempts[i]);
    }
    g_ptr_array_sort(done, compare_accuracies);
    g_string_append_printf(svg,
                           "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' "
                           "font-family='sans-serif' font-size='13'>\n"
                           "<rect width='100%%' height='100%%' fill='white'/>\n"
                           "<text x='20' y='28' font-size='18'>%s</text>\n"
                           "<text x='20' y='50'>Best of %u fits, in red: %.2f%% at cost %g, gamma "
                           "%g. Darker is more accurate.</text>\n",
                           WIDTH, HEIGHT, heading, done->len, percent(search->best),
                           search->best->settings.cost, search->best->settings.gamma);
    draw_panels(svg, search, done);
    g_string_append(svg, "</svg>\n");
    return nb_save_bytes(path, svg->str, svg->len, error);
}

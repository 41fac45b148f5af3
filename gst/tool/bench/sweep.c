/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Draws sweeps of the split as SVG. The program keeps the C locale for numbers. */
#include "tool/bench/sweep.h"

#include "base/save.h"

#include <math.h>

#define COLUMNS 3
#define CELL_WIDTH 320
#define CELL_HEIGHT 240
#define LEGEND_HEIGHT 36
#define LEFT 56
#define TOP 30
#define WIDTH 240
#define HEIGHT 160

typedef struct Line {
    const char *name, *style;
} Line;

enum {
    FIXED,
    LEARNED,
    TWO_PHASE,
    IDEAL,
    N_LINES,
};

static const Line lines[N_LINES] = {
    [FIXED] = {"fixed", "stroke='#0072b2'"},
    [LEARNED] = {"learned", "stroke='#d55e00'"},
    [TWO_PHASE] = {"two-phase", "stroke='#009e73' stroke-dasharray='8 4'"},
    [IDEAL] = {"ideal", "stroke='#666' stroke-dasharray='2 3'"},
};

/* A round number of milliseconds, of which four reach past every time. */
static double tick_for(const NbSweep *sweep)
{
    double most = 0, tick;

    for (int i = 0; i < NB_SWEEP_N_TIMES; i++)
        most = MAX(most, sweep->times[i] * 1e3);
    tick = pow(10, floor(log10(most / 4)));
    for (int i = 0; 4 * tick < most; i++)
        tick *= i == 1 ? 2.5 : 2;
    return tick;
}

static void draw_panel(GString *svg, const NbSweep *sweep, guint index)
{
    const double tick = tick_for(sweep), scale = HEIGHT * 1e3 / (4 * tick);
    const double levels[N_LINES] = {0, sweep->times[NB_SWEEP_LEARNED],
                                    sweep->times[NB_SWEEP_TWO_PHASE], nb_sweep_ideal(sweep)};

    g_string_append_printf(
        svg, "<g transform='translate(%u %u)'><text y='-12' font-weight='bold'>%s, ms</text>\n",
        index % COLUMNS * CELL_WIDTH + LEFT, index / COLUMNS * CELL_HEIGHT + LEGEND_HEIGHT + TOP,
        sweep->name);
    for (int i = 0; i <= 4; i++) {
        g_string_append_printf(
            svg,
            "<path d='M0 %dh%d' stroke='#ddd'/><text x='-8' y='%d' text-anchor='end'>%g</text>"
            "<text x='%d' y='%d' text-anchor='middle'>%d%%</text>\n",
            HEIGHT * i / 4, WIDTH, HEIGHT * i / 4 + 4, tick * (4 - i), WIDTH * i / 4, HEIGHT + 16,
            25 * i);
    }
    g_string_append_printf(svg,
                           "<text x='%d' y='%d' text-anchor='middle'>the device's "
                           "share</text>\n<polyline fill='none' stroke-width='2' %s points='",
                           WIDTH / 2, HEIGHT + 32, lines[FIXED].style);
    for (int i = 0; i <= NB_SWEEP_DEVICE; i++)
        g_string_append_printf(svg, "%d,%.1f ", WIDTH * i / NB_SWEEP_DEVICE,
                               HEIGHT - sweep->times[i] * scale);
    g_string_append(svg, "'/>\n");
    for (int i = LEARNED; i < N_LINES; i++)
        g_string_append_printf(svg, "<path d='M0 %.1fh%d' stroke-width='2' %s/>\n",
                               HEIGHT - levels[i] * scale, WIDTH, lines[i].style);
    g_string_append(svg, "</g>\n");
}

gboolean nb_sweeps_plot(const GArray *sweeps, const char *path, GError **error)
{
    g_autoptr(GString) svg = g_string_new(NULL);

    g_string_printf(
        svg,
        "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%u' font-family='sans-serif' "
        "font-size='12'>\n<rect width='100%%' height='100%%' fill='white'/>\n",
        COLUMNS * CELL_WIDTH, LEGEND_HEIGHT + (sweeps->len + COLUMNS - 1) / COLUMNS * CELL_HEIGHT);
    for (int i = 0; i < N_LINES; i++)
        g_string_append_printf(
            svg, "<path d='M%d 18h32' stroke-width='2' %s/><text x='%d' y='22'>%s</text>\n",
            LEFT + 130 * i, lines[i].style, LEFT + 130 * i + 38, lines[i].name);
    for (guint i = 0; i < sweeps->len; i++)
        draw_panel(svg, &g_array_index(sweeps, NbSweep, i), i);
    g_string_append(svg, "</svg>\n");
    return nb_save_bytes(path, svg->str, svg->len, error);
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Plots the anomalies as SVG. All coordinates are whole, so no locale can change them. */
#include "tool/inspect/page.h"

#include "learn/threshold.h"
#include "tool/markup.h"
#include "tool/table.h"
#include "video/heat.h"

#include <math.h>

#define PLOT_WIDTH 960
#define PLOT_MARGIN 24
#define BAR_HEIGHT 110 /* Good parts stand above the axis, and bad ones hang below it. */
#define AXIS (PLOT_MARGIN + BAR_HEIGHT)
#define N_BINS 76
#define BIN_WIDTH 12 /* All fill the plot between its margins. */
/* The scale is logarithmic, and what lies past these falls in its outer bins. */
#define LOWEST 0.125
#define HIGHEST 16.0

static const char *const kind_names[2] = {"good", "bad"}, *const kind_colours[2] = {"#2b7bd9",
                                                                                    "#e8590c"};

/* The threshold lies between two bins. */
typedef struct Scale {
    double bin; /* Its width, as a logarithm. */
    int n_below;
} Scale;

static Scale make_scale(const NbVerdicts *verdicts)
{
    double low = 0.7, high = 1.4;

    for (int bad = FALSE; bad <= TRUE; bad++) {
        const GArray *anomalies = verdicts->anomalies[bad];

        if (anomalies->len > 0) {
            low = MIN(low, MAX(g_array_index(anomalies, float, 0), LOWEST));
            high = MAX(high, MIN(g_array_index(anomalies, float, anomalies->len - 1), HIGHEST));
        }
    }
    const double bin = log(high / low) / (N_BINS - 2);

    return (Scale){bin, (int)(-log(low) / bin) + 1};
}

static int x_of(Scale scale, double anomaly)
{
    return PLOT_MARGIN + (int)lround((scale.n_below + log(anomaly) / scale.bin) * BIN_WIDTH);
}

static void append_bars(GString *page, const GArray *anomalies, Scale scale, gboolean bad)
{
    guint counts[N_BINS] = {0}, most = 4;

    for (guint i = 0; i < anomalies->len; i++) {
        const double place = ceil(log(MAX(g_array_index(anomalies, float, i), LOWEST)) / scale.bin);
        const int bin = (int)CLAMP(scale.n_below + place - 1, 0, N_BINS - 1);

        counts[bin]++;
        most = MAX(most, counts[bin]);
    }
    for (int bin = 0; bin < N_BINS; bin++) {
        const int height = MAX((int)(BAR_HEIGHT * (double)counts[bin] / most), 3);

        if (counts[bin])
            nb_page_append(page,
                           "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" "
                           "fill=\"%s\"><title>%u %s</title></rect>\n",
                           PLOT_MARGIN + bin * BIN_WIDTH + 1, bad ? AXIS + 1 : AXIS - 1 - height,
                           BIN_WIDTH - 2, height, kind_colours[bad], counts[bin], kind_names[bad]);
    }
}

static void append_plot(GString *page, const NbVerdicts *verdicts)
{
    static const double ticks[] = {0.125, 0.25, 0.35, 0.5, 0.7, 1, 1.4, 2, 3, 4, 8, 16};
    const Scale scale = make_scale(verdicts);
    const int bottom = AXIS + BAR_HEIGHT + 4, threshold = x_of(scale, 1);

    nb_page_append(
        page,
        "<h2>Anomaly</h2>\n<p>How many parts have each score: <b style=\"color:%s\">good</b> ones "
        "above the line, and "
        "<b style=\"color:%s\">bad</b> ones below.</p>\n<svg class=\"plot\" role=\"img\" "
        "aria-label=\"The scores of good and bad parts\" viewBox=\"0 0 %d %d\">\n",
        kind_colours[FALSE], kind_colours[TRUE], PLOT_WIDTH, bottom + PLOT_MARGIN);
    for (guint i = 0; i < G_N_ELEMENTS(ticks); i++) {
        const int x = x_of(scale, ticks[i]);

        if (x >= PLOT_MARGIN && x <= PLOT_WIDTH - PLOT_MARGIN)
            nb_page_append(
                page,
                "<path stroke=\"#e3e6ea\" d=\"M%d %dV%d\"/><text x=\"%d\" y=\"%d\">%s</text>\n", x,
                PLOT_MARGIN, bottom, x, bottom + 16, nb_format_number("%g", ticks[i]).text);
    }
    append_bars(page, verdicts->anomalies[FALSE], scale, FALSE);
    append_bars(page, verdicts->anomalies[TRUE], scale, TRUE);
    nb_page_append(page,
                   "<path stroke=\"#59636e\" d=\"M%d %dH%d\"/><path stroke=\"#1c2126\" "
                   "stroke-width=\"2\" d=\"M%d %dV%d\"/>"
                   "<text x=\"%d\" y=\"%d\">threshold</text>\n</svg>\n",
                   PLOT_MARGIN, AXIS, PLOT_WIDTH - PLOT_MARGIN, threshold, PLOT_MARGIN - 4, bottom,
                   threshold, PLOT_MARGIN - 9);
}

static void append_key(GString *page)
{
    nb_page_append(page, "<p>In the heat maps:");
    for (guint heat = NB_N_HEATS; heat-- > 0;)
        nb_page_append(page, " <span style=\"color:#%06x\">■</span>&nbsp;%s%s", nb_heats[heat].rgb,
                       nb_heats[heat].name, heat ? "," : ".");
    nb_page_append(
        page, " A dashed frame holds what a mask marks. Point at a picture to see it bare.</p>\n");
}

void nb_verdicts_append(GString *page, const NbVerdicts *verdicts)
{
    static const char *const texts[NB_N_OUTCOMES][3] = {
        [NB_OUTCOME_MISSED] = {"Missed", "Bad parts that raised no alarm, from the lowest score.",
                               "No bad part was missed."},
        [NB_OUTCOME_FALSE_ALARM] =
            {"False alarms",
             "Good parts that raised an alarm, from the highest score. Some may not be good.",
             "No good part raised an alarm."},
        [NB_OUTCOME_CAUGHT] = {"Caught", "The bad parts that came closest to being missed.",
                               "No bad part was caught."},
    };
    static const char share[] = "<div><dt>%s</dt><dd>%s <small>%u of %u</small></dd></div>\n";
    const GArray *good = verdicts->anomalies[FALSE], *bad = verdicts->anomalies[TRUE];

    nb_page_append(page, "<dl>\n<div><dt>AUROC by parts</dt><dd>%s</dd></div>\n",
                   nb_format_share(verdicts->auroc).text);
    nb_page_append(page, share, "Caught", nb_format_share(verdicts->caught).text,
                   nb_scores_above(bad, 1), bad->len);
    nb_page_append(page, share, "False alarms", nb_format_share(verdicts->false_alarms).text,
                   nb_scores_above(good, 1), good->len);
    nb_page_append(page, "</dl>\n");
    append_plot(page, verdicts);
    append_key(page);
    for (NbOutcome outcome = 0; outcome < NB_N_OUTCOMES; outcome++) {
        const GArray *exhibits = verdicts->exhibits[outcome];

        nb_page_append(page, "<h2>%s</h2>\n<p>%s</p>\n<div class=\"mistakes\">\n",
                       texts[outcome][0], texts[outcome][exhibits->len ? 1 : 2]);
        for (guint i = 0; i < exhibits->len; i++)
            g_string_append(page, g_array_index(exhibits, NbExhibit, i).markup);
        nb_page_append(page, "</div>\n");
    }
}

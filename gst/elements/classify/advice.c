/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Warnings about a stream that runs, but whose results are likely not what its user wants. */
#include "elements/classify/advice.h"

#include "base/region.h"

/* Long enough that a fade or a passing lorry is no cause. */
#define WINDOW_FRAMES 50

static void judge_untypical(NbAdvice *advice, GstElement *element, double share)
{
    if (share <= 0.5 || advice->warned_of_untypical)
        return;
    advice->warned_of_untypical = TRUE;
    GST_ELEMENT_WARNING(element, STREAM, FAILED,
                        ("%.0f%% of this stream is untypical: unlike what the model was taught, so "
                         "its labels are guesses. Train with examples from this footage, or with "
                         "--augment codec if the model knows only stills; novelty=0.01 labels such "
                         "samples unknown.",
                         100 * share),
                        (NULL));
}

/* A result lists the zones in their order, less those that lie outside. */
static const char *find_missing_zone(const GArray *zones, GstNbResult *result)
{
    for (guint i = 0;; i++) {
        g_autoptr(GstNbResult) region = gst_nb_result_get_region(result, i);
        const char *name = g_array_index(zones, NbRegion, i).name;
        if (!region || i + 1 == zones->len || !g_str_equal(name, gst_nb_result_get_name(region)))
            return name;
    }
}

static void judge_zones(NbAdvice *advice, GstElement *element, const GArray *zones,
                        GstNbResult *result)
{
    const guint inside = gst_nb_result_get_n_regions(result);
    if (inside == zones->len || advice->warned_of_zones)
        return;
    advice->warned_of_zones = TRUE;
    int width, height;
    gst_nb_result_get_frame_size(result, &width, &height);
    GST_ELEMENT_WARNING(element, RESOURCE, SETTINGS,
                        ("Zone \"%s\" lies outside the %dx%d frame; %u of %u zones are left out. "
                         "Were they drawn on a larger picture?",
                         find_missing_zone(zones, result), width, height, zones->len - inside,
                         zones->len),
                        (NULL));
}

static void judge_novelty(NbAdvice *advice, GstElement *element, const NbSettings *settings)
{
    if (settings->novelty == 0 || settings->model->n_bounds > 0 || advice->warned_of_novelty)
        return;
    advice->warned_of_novelty = TRUE;
    GST_ELEMENT_WARNING(element, RESOURCE, SETTINGS,
                        ("novelty will reject nothing: the model \"%s\" has no novelty bounds. "
                         "It was converted, is a plain rbf, or had too few examples.",
                         settings->model->name),
                        (NULL));
}

void nb_advice_observe(NbAdvice *advice, GstElement *element, const NbSettings *settings,
                       GstNbResult *result)
{
    judge_novelty(advice, element, settings);
    if (settings->zones)
        judge_zones(advice, element, settings->zones, result);
    if (gst_nb_result_has_regions(result) && gst_nb_result_get_n_regions(result) == 0)
        return;

    const double untypical = gst_nb_result_get_untypical(result);
    advice->untypical += untypical;
    advice->recently_untypical += untypical;
    if (++advice->frames % WINDOW_FRAMES == 0) {
        judge_untypical(advice, element, advice->recently_untypical / WINDOW_FRAMES);
        advice->recently_untypical = 0;
    }
}

void nb_advice_conclude(NbAdvice *advice, GstElement *element)
{
    if (advice->frames > 0)
        judge_untypical(advice, element, advice->untypical / (double)advice->frames);
}

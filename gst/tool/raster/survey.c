/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Keeps a share of the samples, and takes a range from their quantiles. */
#include "tool/raster/survey.h"

#include <math.h>

#include "base/compare.h"

#define MAX_SAMPLES (1 << 19)
#define OUTLYING 0.001 /* Of the samples, at each end. */
#define SPARE 0.1      /* Of the span, at each end. */

void nb_survey_clear(NbSurvey *survey)
{
    g_clear_pointer(&survey->samples, g_array_unref);
}

void nb_survey_begin(NbSurvey *survey, const char *depth, double white)
{
    if (survey->samples && white != survey->white)
        white = 0;
    if (!survey->samples)
        survey->samples = g_array_new(FALSE, FALSE, sizeof(double));
    survey->white = white;
    g_strlcpy(survey->depth, depth, sizeof survey->depth);
}

void nb_survey_add(NbSurvey *survey, double sample)
{
    GArray *samples = survey->samples;

    if (!isfinite((float)sample) ||
        survey->n_added++ % (G_GUINT64_CONSTANT(1) << survey->n_halvings))
        return;
    if (samples->len == MAX_SAMPLES) {
        for (gsize i = 0; i < MAX_SAMPLES / 2; i++)
            g_array_index(samples, double, i) = g_array_index(samples, double, 2 * i);
        g_array_set_size(samples, MAX_SAMPLES / 2);
        survey->n_halvings++;
    }
    g_array_append_val(samples, sample);
}

gboolean nb_survey_span(NbSurvey *survey, NbLevels *span)
{
    if (!survey->samples || survey->samples->len == 0)
        return FALSE;
    g_array_sort(survey->samples, nb_compare_doubles);
    const double *sorted = &g_array_index(survey->samples, double, 0);
    const double *end = sorted + survey->samples->len - 1, *first = sorted, *last = end;

    while (first < end && *first == *sorted)
        first++;
    while (last > sorted && *last == *end)
        last--;
    if (*first >= *last) {
        first = sorted;
        last = end;
    }
    const ptrdiff_t n_outlying = (ptrdiff_t)(OUTLYING * (double)(last - first));

    span->low = first[n_outlying];
    span->high = last[-n_outlying];
    return TRUE;
}

gboolean nb_survey_choose(NbSurvey *survey, NbLevels *levels)
{
    NbLevels span;

    if (!nb_survey_span(survey, &span) ||
        (survey->white > 0 && span.high - span.low > survey->white / 4))
        return FALSE;
    const double width = span.high > span.low ? span.high - span.low : MAX(fabs(span.low), 1);
    const double unit = pow(10, floor(log10(width)) - 1);

    span.low = floor((span.low - SPARE * width) / unit) * unit;
    span.high = ceil((span.high + SPARE * width) / unit) * unit;
    /* As it will be read back from the model. */
    g_autofree char *text = nb_levels_range_text(&span);

    return text && nb_levels_parse_range(levels, text, NULL);
}

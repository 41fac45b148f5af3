/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How common each class is taken to be. */
#include "learn/priors.h"

#include <math.h>
#include <string.h>

/* Reads one NAME=P from `*text` on. A name may hold commas and equals signs, so the classes are
 * tried against the text, and the longest that fits wins. */
static gboolean parse_item(const char **text, const NbDataset *dataset, double *priors,
                           GError **error)
{
    const char *item = *text + strspn(*text, " ");
    const char *value = NULL;
    guint label = 0;
    char *end;

    for (guint c = 0; c < dataset->n_classes; c++) {
        if (!g_str_has_prefix(item, dataset->classes[c]))
            continue;
        const char *after = item + strlen(dataset->classes[c]);

        after += strspn(after, " ");
        if (*after == '=' && (!value || after >= value)) {
            value = after + 1;
            label = c;
        }
    }
    if (!value) {
        g_autofree char *names = g_strjoinv(", ", dataset->classes);

        return nb_fail(error, NB_ERROR_USAGE,
                       "the priors have \"%.*s\", not counted, equal, or NAME=P for a class: %s",
                       (int)strcspn(item, ","), item, names);
    }
    if (priors[label] > 0)
        return nb_fail(error, NB_ERROR_USAGE, "the priors name \"%s\" twice",
                       dataset->classes[label]);
    priors[label] = g_ascii_strtod(value, &end);
    end += strspn(end, " ");
    if (!(priors[label] >= 1e-30 && priors[label] <= 1e30) || (*end != ',' && *end != '\0'))
        return nb_fail(error, NB_ERROR_USAGE,
                       "the prior of \"%s\" is \"%.*s\", not a number above 0 such as 0.25",
                       dataset->classes[label], (int)strcspn(value, ","), value);
    *text = end + (*end == ',');
    return TRUE;
}

/* Gives the classes that have no prior yet what the others leave of 1. */
static gboolean share_the_rest(const NbDataset *dataset, double *priors, GError **error)
{
    guint64 counts[NB_MAX_CLASSES], n_left = 0;
    double given = 0;

    nb_dataset_count(dataset, counts);
    for (guint c = 0; c < dataset->n_classes; c++) {
        given += priors[c];
        n_left += priors[c] > 0 ? 0 : counts[c];
    }
    if (n_left > 0 && given > 1 - 1e-9)
        return nb_fail(error, NB_ERROR_USAGE,
                       "the priors leave nothing for the classes that they do not name");
    for (guint c = 0; c < dataset->n_classes; c++) {
        if (n_left == 0)
            priors[c] /= given;
        else if (priors[c] == 0)
            priors[c] = (1 - given) * (double)counts[c] / (double)n_left;
    }
    return TRUE;
}

gboolean nb_priors_parse(const char *text, const NbDataset *dataset, double *priors, GError **error)
{
    const gboolean equal = text && g_ascii_strcasecmp(text, "equal") == 0;

    for (guint c = 0; c < dataset->n_classes; c++)
        priors[c] = equal;
    if (text && !equal && g_ascii_strcasecmp(text, "counted") != 0) {
        do {
            if (!parse_item(&text, dataset, priors, error))
                return FALSE;
        } while (*text);
    }
    return share_the_rest(dataset, priors, error);
}

void nb_priors_apply(NbModel *model, const NbDataset *dataset, const double *priors)
{
    guint64 counts[NB_MAX_CLASSES];

    nb_dataset_count(dataset, counts);
    for (guint c = 0; c < dataset->n_classes; c++) {
        const double shift = log(priors[c] * (double)dataset->n_samples / (double)counts[c]);

        if (fabs(shift) < 1e-9)
            continue;
        if (!model->class_bias)
            model->class_bias = g_new0(float, dataset->n_classes);
        model->class_bias[c] += (float)shift;
    }
}

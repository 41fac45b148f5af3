/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Dividing a dataset into folds for cross-validation. */
#include "learn/folds.h"

#include "learn/linear.h"

/* With fewer, a held-out group takes half of its class or more with it. */
#define MIN_GROUPS 3
/* Of neighbouring groups. One long run would take a whole kind of scene out of the training. */
#define RUNS_A_FOLD 4

typedef struct Group {
    guint8 rarest_class;
    guint8 fold;
} Group;

/* Numbers the groups from 0 as they appear, in numbers[sample]. Each belongs to its rarest class,
 * since that is the one which most needs to be spread over the folds. */
static GArray *list_groups(const NbDataset *dataset, const guint64 *counts, guint32 *numbers)
{
    g_autoptr(GHashTable) known = g_hash_table_new(g_int_hash, g_int_equal);
    GArray *groups = g_array_new(FALSE, FALSE, sizeof(Group));

    for (gsize i = 0; i < dataset->n_samples; i++) {
        const guint8 label = dataset->labels[i];
        const guint32 *number = g_hash_table_lookup(known, &dataset->groups[i]);

        numbers[i] = number ? *number : groups->len;
        if (!number) {
            g_hash_table_insert(known, &dataset->groups[i], &numbers[i]);
            g_array_append_vals(groups, &(Group){.rarest_class = label}, 1);
        }
        Group *group = &g_array_index(groups, Group, numbers[i]);

        if (counts[label] < counts[group->rarest_class])
            group->rarest_class = label;
    }
    return groups;
}

/* Each class starts at another fold, so that classes with few groups fill them all. */
static guint8 fold_of_run(guint64 rank, guint64 total, guint64 n_runs, guint label, guint n_folds)
{
    return (rank * n_runs / total + label) % n_folds;
}

static void deal_groups(GArray *groups, guint n_folds, GRand *shuffler)
{
    guint64 totals[NB_MAX_CLASSES] = {0}, ranks[NB_MAX_CLASSES] = {0};
    g_autofree guint32 *order = g_new0(guint32, groups->len);

    for (guint i = 0; i < groups->len; i++) {
        const guint other = shuffler ? (guint)g_rand_int_range(shuffler, 0, (gint32)i + 1) : i;

        order[i] = order[other];
        order[other] = i;
        totals[g_array_index(groups, Group, i).rarest_class]++;
    }
    for (guint i = 0; i < groups->len; i++) {
        Group *group = &g_array_index(groups, Group, order[i]);
        const guint c = group->rarest_class;

        group->fold = fold_of_run(ranks[c]++, totals[c],
                                  MIN(totals[c], (guint64)RUNS_A_FOLD * n_folds), c, n_folds);
    }
}

/* Cuts the class's own samples into runs. Altered copies come in the order of their group's
 * originals, over and over, so each follows its original. */
static void cut_class(NbFolds *folds, const NbDataset *dataset, guint label, guint n_folds,
                      const guint32 *numbers, guint n_groups)
{
    typedef struct {
        gsize first_rank, n_originals, n_seen[2];
    } Span;
    g_autofree Span *spans = g_new0(Span, n_groups);
    gsize total = 0;

    for (gsize i = 0; i < dataset->n_samples; i++)
        spans[numbers[i]].n_originals += dataset->labels[i] == label && !dataset->augmented[i];
    for (guint g = 0; g < n_groups; g++) {
        spans[g].first_rank = total;
        total += spans[g].n_originals;
    }
    for (gsize i = 0; i < dataset->n_samples; i++) {
        Span *span = &spans[numbers[i]];

        if (dataset->labels[i] != label)
            continue;
        folds->of[i] = NB_FOLD_NONE;
        if (total > 1 && span->n_originals > 0) {
            const gsize place = span->n_seen[dataset->augmented[i] != 0]++ % span->n_originals;

            folds->of[i] = fold_of_run(span->first_rank + place, total, n_folds, label, n_folds);
        }
    }
    for (guint g = 0; g < n_groups; g++) {
        if (spans[g].n_originals > 1) {
            folds->n_split_classes++;
            break;
        }
    }
}

NbFolds *nb_folds_new(const NbDataset *dataset, guint n_folds, guint64 seed)
{
    NbFolds *folds = g_new0(NbFolds, 1);
    guint64 counts[NB_MAX_CLASSES];
    guint spread[NB_MAX_CLASSES] = {0};
    g_autofree guint32 *numbers = g_new(guint32, dataset->n_samples);
    g_autofree guint8 *occupied = g_malloc0_n(NB_MAX_CLASSES, n_folds);
    g_autoptr(GRand) shuffler = dataset->recipe.sets ? NULL : nb_rand_new(seed);

    nb_dataset_count(dataset, counts);
    g_autoptr(GArray) groups = list_groups(dataset, counts, numbers);
    const guint least_groups = dataset->grouped ? 2 : MIN(MIN_GROUPS, n_folds);

    deal_groups(groups, n_folds, shuffler);
    for (guint i = 0; dataset->grouped && groups->len <= n_folds && i < groups->len; i++)
        g_array_index(groups, Group, i).fold = i;
    folds->of = g_new(guint8, dataset->n_samples);
    for (gsize i = 0; i < dataset->n_samples; i++) {
        folds->of[i] = g_array_index(groups, Group, numbers[i]).fold;
        guint8 *cell = &occupied[dataset->labels[i] * n_folds + folds->of[i]];

        spread[dataset->labels[i]] += !*cell;
        *cell = TRUE;
    }
    for (guint c = 0; c < dataset->n_classes; c++) {
        if (counts[c] > 0 && spread[c] < least_groups)
            cut_class(folds, dataset, c, n_folds, numbers, groups->len);
    }
    for (gsize i = 0; i < dataset->n_samples && !folds->n_folds; i++)
        folds->n_folds = folds->of[i] == NB_FOLD_NONE ? 0 : n_folds;
    return folds;
}

void nb_folds_free(NbFolds *folds)
{
    if (folds)
        g_free(folds->of);
    g_free(folds);
}

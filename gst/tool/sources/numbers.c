/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Loads a file of numbers by its kind. */
#include "tool/sources/numbers.h"

#include "tool/libsvm/libsvm.h"

NbDataset *nb_numbers_load(const NbMedia *media, gboolean labelled, GError **error)
{
    return media->kind == NB_MEDIA_LIBSVM ? nb_libsvm_load(media->location, labelled, error)
                                          : nb_dataset_load(media->location, error);
}

NbDataset *nb_numbers_load_for(const NbMedia *media, gboolean labelled, NbModel **model,
                               GError **error)
{
    g_autoptr(NbDataset) samples = nb_numbers_load(media, labelled, error);
    if (!samples)
        return NULL;
    if (!samples->recipe.sets && !nb_libsvm_match(samples, model, error)) {
        g_prefix_error(error, "%s: ", media->name);
        return NULL;
    }
    if (!nb_recipe_equal(&samples->recipe, &(*model)->recipe)) {
        g_set_error(error, NB_ERROR, NB_ERROR_INVALID,
                    "%s was measured with another recipe than the model", media->name);
        return NULL;
    }
    return g_steal_pointer(&samples);
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A search, and its checkpoint as a key file. */
#include "learn/rbf/search.h"

#include "base/save.h"

#define GROUP "nbclassify tune"
#define VERSION 1
#define NOT_DONE (-1.0)

void nb_search_free(NbSearch *search)
{
    g_array_unref(search->workers);
    g_free(search->attempts);
    g_free(search);
}

char *nb_checkpoint_fingerprint(const NbRbfFit *fit, const NbSamples *samples,
                                const NbSearch *search)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_MD5);
    const double options[] = {
        fit->settings.cost, fit->settings.gamma, search->least.cost, search->least.gamma,
        search->most.cost,  search->most.gamma,  search->n_folds,    fit->budget,
    };

    g_checksum_update(sum, (const guchar *)options, sizeof options);
    g_checksum_update(sum, (const guchar *)&fit->params->seed, sizeof fit->params->seed);
    g_checksum_update(sum, (const guchar *)samples->cost_factors, sizeof samples->cost_factors);
    for (guint i = 0; i < samples->n; i++) {
        const NbSample *sample = &samples->at[i];

        g_checksum_update(sum, (const guchar[]){sample->label, sample->fold, sample->scored}, 3);
        g_checksum_update(sum, (const guchar *)nb_samples_row(samples, i),
                          (gssize)(samples->width * sizeof(float)));
    }
    return g_strdup(g_checksum_get_string(sum));
}

gboolean nb_checkpoint_save(const NbSearch *search, const char *fingerprint, const char *path,
                            GError **error)
{
    g_autoptr(GKeyFile) file = g_key_file_new();
    g_autofree double *scores = g_new(double, (gsize)2 * nb_search_size(search));
    g_autofree char *text = NULL;
    gsize n_scores = 2, length;

    for (gsize i = 0; i < nb_search_size(search); i++) {
        const NbAttempt *attempt = &search->attempts[i];

        scores[2 * i] = attempt->done ? attempt->score.accuracy : NOT_DONE;
        scores[2 * i + 1] = attempt->score.soft;
        n_scores = attempt->done ? 2 * i + 2 : n_scores;
    }
    g_key_file_set_integer(file, GROUP, "version", VERSION);
    g_key_file_set_string(file, GROUP, "fingerprint", fingerprint);
    g_key_file_set_double_list(file, GROUP, "scores", scores, n_scores);
    g_key_file_set_uint64(file, GROUP, "particles", search->n_particles);
    g_key_file_set_uint64(file, GROUP, "generations", search->n_generations);
    text = g_key_file_to_data(file, &length, NULL);
    return nb_save_bytes(path, text, length, error);
}

static gboolean read_size(GKeyFile *file, NbSearch *search, gsize n_attempts, GError **error)
{
    const guint64 n_particles = g_key_file_get_uint64(file, GROUP, "particles", NULL);
    const guint64 n_generations = g_key_file_get_uint64(file, GROUP, "generations", NULL);

    if (n_particles == 0 || n_generations == 0 || n_generations > NB_MAX_FITS / n_particles ||
        n_attempts == 0 || n_attempts > n_particles * n_generations)
        return nb_fail(error, NB_ERROR_INVALID, "the checkpoint is damaged");
    if (search->n_particles && search->n_particles != n_particles)
        return nb_fail(error, NB_ERROR_INVALID, "the checkpoint is of a swarm of %u particles",
                       (guint)n_particles);
    if (search->n_generations > NB_MAX_FITS / n_particles)
        return nb_fail(error, NB_ERROR_LIMIT, "the limit is %d fits a search", NB_MAX_FITS);
    search->n_particles = n_particles;
    search->n_generations = MAX(search->n_generations ? search->n_generations : n_generations,
                                (n_attempts + n_particles - 1) / n_particles);
    return TRUE;
}

static gboolean read_checkpoint(GKeyFile *file, NbSearch *search, const char *fingerprint,
                                GError **error)
{
    const int version = g_key_file_get_integer(file, GROUP, "version", NULL);
    g_autofree char *found = g_key_file_get_string(file, GROUP, "fingerprint", NULL);
    gsize n_scores = 0;
    g_autofree double *scores = g_key_file_get_double_list(file, GROUP, "scores", &n_scores, NULL);

    if (version != VERSION)
        return nb_fail(error, NB_ERROR_INVALID, "this is not a checkpoint of version %d", VERSION);
    if (!read_size(file, search, n_scores / 2, error))
        return FALSE;
    if (g_strcmp0(found, fingerprint) != 0)
        return nb_fail(error, NB_ERROR_INVALID,
                       "the checkpoint is of other samples or options; repeat the first command, "
                       "or name a new file");
    search->attempts = g_new0(NbAttempt, nb_search_size(search));
    for (gsize i = 0; i < n_scores / 2; i++) {
        const NbScore score = {scores[2 * i], scores[2 * i + 1]};

        if (score.accuracy == NOT_DONE)
            continue;
        if (!(score.accuracy >= 0 && score.accuracy <= 1 && score.soft >= 0 && score.soft <= 1))
            return nb_fail(error, NB_ERROR_INVALID, "the checkpoint is damaged");
        search->attempts[i] = (NbAttempt){.score = score, .done = TRUE};
    }
    return TRUE;
}

gboolean nb_checkpoint_load(NbSearch *search, const char *fingerprint, const char *path,
                            GError **error)
{
    g_autoptr(GKeyFile) file = g_key_file_new();
    g_autoptr(GError) failure = NULL;

    if (!g_key_file_load_from_file(file, path, G_KEY_FILE_NONE, &failure))
        return nb_fail(error, NB_ERROR_INVALID, "%s: %s", path,
                       failure->domain == G_FILE_ERROR ? failure->message
                                                       : "this is not a checkpoint");
    if (read_checkpoint(file, search, fingerprint, error))
        return TRUE;
    g_prefix_error(error, "%s: ", path);
    return FALSE;
}

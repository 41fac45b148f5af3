/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns the options of the support vector machine into NbRbfParams. */
#include "tool/rbf/options.h"

#include "tool/options.h"
#include "tool/print.h"

#define MIB_SHIFT 20

static const struct {
    const char *name, *help, *value;
} table[NB_N_RBF_OPTIONS] = {
    [NB_OPTION_COST] = {"cost", "rbf: the cost of an error (default: chosen from the data)", "C"},
    [NB_OPTION_GAMMA] = {"gamma",
                         "rbf: the kernel is exp(-G * d^2) (default: chosen from the data)", "G"},
    [NB_OPTION_TRANSFORM] = {"transform", "rbf: auto (default), none, standardised or whitened",
                             "KIND"},
    [NB_OPTION_SOLVER] = {"solver", "rbf: auto (default), ascent or smo", "METHOD"},
    [NB_OPTION_BUDGET] = {"budget", "rbf: the most centres that the model may keep", "N"},
    [NB_OPTION_MEMORY] =
        {"max-memory",
         "rbf: the limit for the kernel matrix (default: half of the free memory, up to 6 GiB)",
         "MIB"},
};

void nb_rbf_options_add(NbRbfOptions *options, GOptionContext *context)
{
    GOptionEntry entries[NB_N_RBF_OPTIONS + 1] = {0};

    for (guint i = 0; i < NB_N_RBF_OPTIONS; i++)
        entries[i] = (GOptionEntry){
            table[i].name, 0, 0, G_OPTION_ARG_STRING, (gpointer)&options->typed[i], table[i].help,
            table[i].value};
    g_option_context_add_main_entries(context, entries, NULL);
}

void nb_rbf_options_clear(NbRbfOptions *options)
{
    for (guint i = 0; i < NB_N_RBF_OPTIONS; i++)
        g_clear_pointer(&options->typed[i], g_free);
}

gboolean nb_rbf_options_read(NbRbfOptions *options, gboolean is_rbf, gboolean plain, GError **error)
{
    NbRbfSettings settings = {0};
    int space = NB_SPACE_AUTO, method = NB_METHOD_AUTO;
    gint64 budget = 0, mib = 0;

    for (guint i = 0; i < NB_N_RBF_OPTIONS && !is_rbf; i++) {
        if (options->typed[i])
            return nb_fail(error, NB_ERROR_USAGE, "--%s needs --classifier rbf", table[i].name);
    }
#define OPTION(i) table[i].name, options->typed[i]
    if (!nb_option_number(OPTION(NB_OPTION_COST), 1e-9, 1e9, &settings.cost, error) ||
        !nb_option_number(OPTION(NB_OPTION_GAMMA), 1e-30, 1e30, &settings.gamma, error) ||
        !nb_option_choice(OPTION(NB_OPTION_TRANSFORM), nb_space_names, &space, error) ||
        !nb_option_choice(OPTION(NB_OPTION_SOLVER), nb_method_names, &method, error) ||
        !nb_option_integer(OPTION(NB_OPTION_BUDGET), 1, G_MAXINT32, &budget, error) ||
        !nb_option_integer(OPTION(NB_OPTION_MEMORY), 1, G_MAXINT32, &mib, error))
        return FALSE;
#undef OPTION
    if (plain && space > NB_SPACE_NONE)
        return nb_fail(error, NB_ERROR_USAGE, "--plain takes the features as they are, not %s",
                       nb_space_names[space]);
    options->params =
        (NbRbfParams){settings, space, method, budget, .max_bytes = (guint64)mib << MIB_SHIFT};
    return TRUE;
}

const char *nb_rbf_transform_name(const NbModel *model)
{
    return nb_space_names[model->matrix   ? NB_SPACE_WHITENED
                          : model->offset ? NB_SPACE_STANDARDISED
                                          : NB_SPACE_NONE];
}

void nb_rbf_print_summary(const NbModel *model)
{
    nb_message("%u %s, with --cost %g --gamma %g --transform %s", model->rbf.n_centres,
               model->rbf.layer == NB_RBF_DENSE ? "centres" : "support vectors", model->rbf.cost,
               model->rbf.gamma, nb_rbf_transform_name(model));
}

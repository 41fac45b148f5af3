/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* nbclassify info: what a model is. */
#include "model/model.h"
#include "tool/commands.h"
#include "tool/json.h"
#include "tool/options.h"
#include "tool/print.h"
#include "tool/table.h"

static void add_recipe(JsonBuilder *builder, const NbRecipe *recipe)
{
    g_autofree char *names = nb_recipe_set_names(recipe);
    g_auto(GStrv) sets = g_strsplit(names, ",", -1);
    g_autofree char *blocks = g_strdup_printf("%ux%u", recipe->block_columns, recipe->block_rows);
    g_autofree char *range = nb_levels_range_text(&recipe->levels);
    g_autofree char *bands = nb_levels_bands_text(&recipe->levels);

    if (range)
        nb_json_add_string(builder, "range", range);
    if (bands)
        nb_json_add_string(builder, "bands", bands);
    if (recipe->sets) {
        nb_json_add_string(builder, "scope", nb_recipe_scope_name(recipe));
        if (recipe->scope == NB_SCOPE_TILES)
            nb_json_add_int(builder, "tile_size", recipe->tile_size);
        nb_json_add_string(builder, "blocks", blocks);
    }
    if (nb_recipe_network(recipe)) {
        if (recipe->scope == NB_SCOPE_TILES)
            nb_json_add_double(builder, "scale", nb_recipe_scale(recipe));
        else
            nb_json_add_int(builder, "size", nb_recipe_size(recipe));
        nb_json_add_int(builder, "depth", nb_recipe_depth(recipe));
    }
    nb_json_add_strv(builder, "features", (const char *const *)sets);
}

static void print_json(const NbModel *model)
{
    g_autoptr(JsonBuilder) builder = json_builder_new();

    nb_json_begin_object(builder, NULL);
    nb_json_add_string(builder, "model", model->name);
    nb_json_add_string(builder, "classifier", nb_classifier_names[model->classifier]);
    nb_json_add_boolean(builder, "plain", model->plain);
    add_recipe(builder, &model->recipe);
    nb_json_add_int(builder, "n_features", model->n_features);
    nb_json_add_strv(builder, "classes", (const char *const *)model->classes);
    if (model->class_samples) {
        nb_json_begin_array(builder, "class_samples");
        for (guint c = 0; c < model->n_classes; c++)
            nb_json_add_int(builder, NULL, (gint64)model->class_samples[c]);
        json_builder_end_array(builder);
    }
    nb_json_add_int(builder, "gaussians", model->mixture.n_gaussians);
    nb_json_add_int(builder, "mixture_axes", model->mixture.n_axes);
    if (model->classifier == NB_CLASSIFIER_RBF) {
        nb_json_add_int(builder, "centres", model->rbf.n_centres);
        nb_json_add_double(builder, "gamma", model->rbf.gamma);
        if (model->rbf.cost > 0)
            nb_json_add_double(builder, "cost", model->rbf.cost);
    }
    if (model->classifier == NB_CLASSIFIER_NEAREST)
        nb_json_add_int(builder, "cells", model->nearest.n_cells);
    if (model->alarm.n_peaks)
        nb_json_add_string(builder, "good_class", model->classes[model->alarm.good]);
    nb_json_add_boolean(builder, "novelty", model->n_bounds > 0);
    nb_json_add_boolean(builder, "unfamiliar", model->looks != NULL);
    json_builder_end_object(builder);
    nb_json_print(builder);
}

static void print_recipe(const NbModel *model)
{
    const NbRecipe *recipe = &model->recipe;
    g_autofree char *sets = nb_recipe_set_names(recipe);
    g_autofree char *range = nb_levels_range_text(&recipe->levels);
    g_autofree char *bands = nb_levels_bands_text(&recipe->levels);

    if (!recipe->sets) {
        nb_print("Features:    %u numbers, not from pictures\n", model->n_features);
        return;
    }
    if (range)
        nb_print("Range:       %s\n", range);
    if (bands)
        nb_print("Bands:       %s\n", bands);
    nb_print("Scope:       %s\n", nb_recipe_scope_name(recipe));
    if (recipe->scope == NB_SCOPE_TILES)
        nb_print("Tile size:   %u\n", recipe->tile_size);
    nb_print("Blocks:      %ux%u\n", recipe->block_columns, recipe->block_rows);
    nb_print("Features:    %s (%u numbers)\n", sets, model->n_features);
    if (!nb_recipe_network(recipe))
        return;
    nb_print("Network:     layer %u of %d, at %s %g\n", nb_recipe_depth(recipe),
             recipe->network->n_layers, recipe->scope == NB_SCOPE_TILES ? "scale" : "size",
             recipe->scope == NB_SCOPE_TILES ? nb_recipe_scale(recipe)
                                             : (double)nb_recipe_size(recipe));
}

static void print_classifier(const NbModel *model)
{
    nb_print("Classifier:  %s%s\n", nb_classifier_names[model->classifier],
             model->plain ? ", plain" : "");
    if (model->classifier == NB_CLASSIFIER_BAYES) {
        nb_print("Gaussians:   %u, over %u of %u axes\n", model->mixture.n_gaussians,
                 model->mixture.n_axes, model->n_axes);
    } else if (model->classifier == NB_CLASSIFIER_NEAREST) {
        nb_print("Cells:       %u, over %u axes\n", model->nearest.n_cells, model->n_axes);
    } else {
        nb_print("Centres:     %u\n", model->rbf.n_centres);
        nb_print("Gamma:       %s\n", nb_format_number("%g", model->rbf.gamma).text);
        if (model->rbf.cost > 0)
            nb_print("Cost:        %s\n", nb_format_number("%g", model->rbf.cost).text);
    }
    if (model->alarm.n_peaks)
        nb_print("Alarm:       by the %u samples of a part that are least like \"%s\"\n",
                 model->alarm.n_peaks, model->classes[model->alarm.good]);
    if (model->classifier != NB_CLASSIFIER_NEAREST)
        nb_print("Novelty:     %s\n",
                 model->n_bounds ? "yes" : "no bounds, so nothing is untypical");
    nb_print("Unfamiliar:  %s\n", model->looks ? "yes" : "no looks, so no frame is unfamiliar");
}

static void print_text(const NbModel *model)
{
    g_autoptr(NbTable) table = nb_table_new(model->class_samples ? 3 : 2, 2);

    nb_print("Model:       %s\n", model->name);
    print_recipe(model);
    print_classifier(model);
    nb_print("\n");
    nb_table_add(table, "Index");
    nb_table_add(table, "Class");
    if (model->class_samples)
        nb_table_add(table, "Samples");
    for (guint c = 0; c < model->n_classes; c++) {
        nb_table_add(table, "%u", c);
        nb_table_add(table, "%s", model->classes[c]);
        if (model->class_samples)
            nb_table_add(table, "%" G_GUINT64_FORMAT, model->class_samples[c]);
    }
    nb_table_print(table);
}

gboolean nb_command_info(int argc, char **argv, GError **error)
{
    gboolean json = FALSE;
    const GOptionEntry entries[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print one JSON object", NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GOptionContext) context =
        nb_options_new("MODEL",
                       "Checks a model, and shows its recipe, classifier and classes.\n"
                       "MODEL is a file or a shipped model's name.",
                       "  nbclassify info yard.nbm\n  nbclassify info landcover --json", entries);
    g_auto(GStrv) arguments = nb_options_parse(context, argc, argv, 1, 1, error);
    g_autoptr(NbModel) model = arguments ? nb_model_load(arguments[0], error) : NULL;

    if (!model)
        return FALSE;
    (json ? print_json : print_text)(model);
    return TRUE;
}

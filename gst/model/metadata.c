/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The metadata that models and feature files share. */
#include "model/metadata.h"

#include "model/names.h"

#include <string.h>

const NbFileFormat nb_model_format = {"nbclassify-model", "model", 2, NB_MAX_MODEL_BYTES};
const NbFileFormat nb_dataset_format = {"nbclassify-features", "feature file", 2, G_MAXUINT64};

void nb_metadata_set_count(JsonObject *metadata, const char *key, guint64 value)
{
    g_autofree char *text = g_strdup_printf("%" G_GUINT64_FORMAT, value);

    json_object_set_string_member(metadata, key, text);
}

void nb_metadata_set_float(JsonObject *metadata, const char *key, float value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];

    json_object_set_string_member(metadata, key,
                                  g_ascii_formatd(text, sizeof(text), "%.9g", value));
}

void nb_metadata_set_flag(JsonObject *metadata, const char *key, gboolean value)
{
    json_object_set_string_member(metadata, key, value ? "true" : "false");
}

static void set_recipe(JsonObject *metadata, const NbRecipe *recipe)
{
    g_autofree char *sets = nb_recipe_set_names(recipe);
    g_autofree char *blocks = g_strdup_printf("%ux%u", recipe->block_columns, recipe->block_rows);
    g_autofree char *range = nb_levels_range_text(&recipe->levels);
    g_autofree char *bands = nb_levels_bands_text(&recipe->levels);

    json_object_set_string_member(metadata, "features", sets);
    if (!recipe->sets) {
        nb_metadata_set_flag(metadata, "from_zero", recipe->from_zero);
        return;
    }
    json_object_set_string_member(metadata, "scope", nb_recipe_scope_name(recipe));
    nb_metadata_set_count(metadata, "tile_size", recipe->tile_size);
    json_object_set_string_member(metadata, "blocks", blocks);
    if (range)
        json_object_set_string_member(metadata, "range", range);
    if (bands)
        json_object_set_string_member(metadata, "bands", bands);
    if (!nb_recipe_network(recipe))
        return;
    nb_metadata_set_count(metadata, "depth", nb_recipe_depth(recipe));
    if (recipe->scope == NB_SCOPE_WHOLE)
        nb_metadata_set_count(metadata, "size", nb_recipe_size(recipe));
    else
        nb_metadata_set_float(metadata, "scale", nb_recipe_scale(recipe));
}

/* The lowest that holds the recipe, so that older releases open all that they would read right. */
static guint version_of(const NbRecipe *recipe)
{
    return nb_recipe_network(recipe) || nb_levels_have_range(&recipe->levels) ||
                   nb_levels_have_bands(&recipe->levels)
               ? 2
               : 1;
}

static void set_classes(JsonObject *metadata, char *const *classes)
{
    g_autoptr(JsonArray) array = json_array_new();
    g_autoptr(JsonNode) node = json_node_init_array(json_node_alloc(), array);

    for (char *const *name = classes; *name; name++)
        json_array_add_string_element(array, *name);
    g_autofree char *text = json_to_string(node, FALSE);

    json_object_set_string_member(metadata, "classes", text);
}

JsonObject *nb_metadata_new(const NbFileFormat *format, const NbRecipe *recipe, guint n_features,
                            char *const *classes)
{
    JsonObject *metadata = json_object_new();

    json_object_set_string_member(metadata, "format", format->name);
    nb_metadata_set_count(metadata, "version", version_of(recipe));
    set_recipe(metadata, recipe);
    nb_metadata_set_count(metadata, "n_features", n_features);
    set_classes(metadata, classes);
    return metadata;
}

gboolean nb_metadata_save(const char *path, const NbFileFormat *format, JsonObject *metadata,
                          const NbRecipe *recipe, const NbTensor *tensors, guint n_tensors,
                          GError **error)
{
    g_autofree NbTensor *all = g_new(NbTensor, n_tensors + NB_NETWORK_TENSORS);

    memcpy(all, tensors, n_tensors * sizeof *all);
    if (nb_recipe_network(recipe)) {
        nb_metadata_set_count(metadata, NB_LAYERS_KEY, recipe->network->n_layers);
        nb_network_list_tensors(recipe->network, all + n_tensors);
        n_tensors += NB_NETWORK_TENSORS;
    }
    return nb_safetensors_save(path, metadata, all, n_tensors, format->max_size, error);
}

static gboolean fail_on_key(const char *key, GError **error)
{
    return nb_fail(error, NB_ERROR_INVALID, "the file is damaged: its \"%s\" is missing or wrong",
                   key);
}

static const char *get_text(const NbSafetensors *file, const char *key)
{
    const char *text = nb_safetensors_get(file, key);

    return text ? text : "";
}

gboolean nb_metadata_get_count(const NbSafetensors *file, const char *key, guint *value,
                               GError **error)
{
    guint64 parsed;

    if (!g_ascii_string_to_unsigned(get_text(file, key), 10, 0, G_MAXINT, &parsed, NULL))
        return fail_on_key(key, error);
    *value = parsed;
    return TRUE;
}

gboolean nb_metadata_get_float(const NbSafetensors *file, const char *key, float *value,
                               GError **error)
{
    const char *text = get_text(file, key);
    char *end;

    *value = (float)g_ascii_strtod(text, &end);
    return (end != text && *end == '\0') || fail_on_key(key, error);
}

gboolean nb_metadata_get_choice(const NbSafetensors *file, const char *key,
                                const char *const *names, guint *index, GError **error)
{
    const int found = nb_class_index((char *const *)names, get_text(file, key));

    if (found < 0)
        return nb_fail(error, NB_ERROR_INVALID, "this nbclassify does not know the %s \"%s\"", key,
                       get_text(file, key));
    *index = found;
    return TRUE;
}

gboolean nb_metadata_get_flag(const NbSafetensors *file, const char *key)
{
    return g_str_equal(get_text(file, key), "true");
}

static gboolean check_format(const NbSafetensors *file, const NbFileFormat *format, GError **error)
{
    const NbFileFormat *other = format == &nb_model_format ? &nb_dataset_format : &nb_model_format;
    const char *name = get_text(file, "format");
    guint version = 0;

    if (g_str_equal(name, other->name))
        return nb_fail(error, NB_ERROR_INVALID, "this is a %s, not a %s", other->noun,
                       format->noun);
    if (!g_str_equal(name, format->name))
        return nb_fail(error, NB_ERROR_INVALID, "not an nbclassify %s, or damaged", format->noun);
    if (!nb_metadata_get_count(file, "version", &version, NULL) || version == 0)
        return fail_on_key("version", error);
    if (version > format->version)
        return nb_fail(error, NB_ERROR_INVALID,
                       "the %s has format version %u, which is newer than version %u that this "
                       "nbclassify reads; upgrade nbclassify",
                       format->noun, version, format->version);
    return TRUE;
}

static gboolean get_network(const NbSafetensors *file, NbRecipe *recipe, GError **error)
{
    recipe->network = nb_network_read(file, error);
    return recipe->network && nb_recipe_parse_depth(recipe, get_text(file, "depth"), error) &&
           (recipe->scope == NB_SCOPE_WHOLE
                ? nb_recipe_parse_size(recipe, get_text(file, "size"), error)
                : nb_recipe_parse_scale(recipe, get_text(file, "scale"), error));
}

static gboolean get_recipe(const NbSafetensors *file, NbRecipe *recipe, GError **error)
{
    if (*get_text(file, "features") == '\0') {
        recipe->from_zero = nb_metadata_get_flag(file, "from_zero");
        return TRUE;
    }
    return nb_parse_set_names(get_text(file, "features"), &recipe->sets, error) &&
           nb_recipe_parse_scope(recipe, get_text(file, "scope"), error) &&
           nb_recipe_parse_blocks(recipe, get_text(file, "blocks"), error) &&
           nb_metadata_get_count(file, "tile_size", &recipe->tile_size, error) &&
           (!(recipe->sets & NB_NETWORK_SETS) || get_network(file, recipe, error)) &&
           /* Version 1 left these keys to other programs. */
           (g_str_equal(get_text(file, "version"), "1") ||
            (nb_levels_parse_range(&recipe->levels, nb_safetensors_get(file, "range"), error) &&
             nb_levels_parse_bands(&recipe->levels, nb_safetensors_get(file, "bands"), error)));
}

static gboolean get_classes(const NbSafetensors *file, GStrv *classes, GError **error)
{
    const char *text = get_text(file, "classes");
    g_autoptr(JsonNode) root = nb_parse_shallow_json(text, strlen(text));

    if (!root || !JSON_NODE_HOLDS_ARRAY(root))
        return fail_on_key("classes", error);
    JsonArray *array = json_node_get_array(root);

    *classes = g_new0(char *, json_array_get_length(array) + 1);
    for (guint i = 0; i < json_array_get_length(array); i++) {
        JsonNode *element = json_array_get_element(array, i);

        if (json_node_get_value_type(element) != G_TYPE_STRING)
            return fail_on_key("classes", error);
        (*classes)[i] = json_node_dup_string(element);
    }
    return nb_check_class_names(*classes, error);
}

gboolean nb_metadata_check_recipe(const NbRecipe *recipe, guint n_features, GError **error)
{
    if (n_features == 0)
        return nb_fail(error, NB_ERROR_INVALID, "the samples have no features");
    if (n_features > NB_MAX_FEATURES)
        return nb_fail(error, NB_ERROR_LIMIT,
                       "%u features are past the limit of %d features of a sample", n_features,
                       NB_MAX_FEATURES);
    if (!recipe->sets)
        return TRUE;
    if (!nb_recipe_check(recipe, error))
        return FALSE;
    if (nb_recipe_n_features(recipe) != n_features)
        return nb_fail(error, NB_ERROR_INVALID, "it has %u features, but its recipe gives %u",
                       n_features, nb_recipe_n_features(recipe));
    return TRUE;
}

gboolean nb_metadata_read(const NbSafetensors *file, const NbFileFormat *format, NbRecipe *recipe,
                          guint *n_features, GStrv *classes, GError **error)
{
    /* The version comes first: a newer format may have another kind of checksum. */
    if (check_format(file, format, error) && nb_safetensors_verify(file, error) &&
        get_recipe(file, recipe, error) &&
        nb_metadata_get_count(file, "n_features", n_features, error) &&
        nb_metadata_check_recipe(recipe, *n_features, error) && get_classes(file, classes, error))
        return TRUE;
    /* A wrong recipe in a file is not a wrong call. */
    if (error && (*error)->code == NB_ERROR_USAGE)
        (*error)->code = NB_ERROR_INVALID;
    return FALSE;
}

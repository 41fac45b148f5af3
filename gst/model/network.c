/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a network's weights, checks that no kernel can overflow on them, and packs them. */
#include "model/network.h"

#include "kernels/kernels.h"
#include "model/safetensors.h"
#include "model/shipped.h"

#include <string.h>

#define FORMAT "nbclassify-network"
#define N_HALVINGS 2
#define MOST_BIAS (1 << 29)
#define LEAST_SCALE 1e-9F
#define MOST_SCALE 2.0F

static GMutex known_lock;
static GSList *known;

static void network_free(NbNetwork *network)
{
    g_aligned_free(network->packed);
    g_free(network->shapes);
    g_free(network->biases);
    g_free(network->scales);
    g_free(network->weights);
    g_free(network);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbNetwork, network_free)

void nb_network_list_tensors(const NbNetwork *network, NbTensor *tensors)
{
    NbNetwork *n = (NbNetwork *)network;

    tensors[0] = (NbTensor){"network.layers", NB_DTYPE_U32, &n->shapes, 2, {n->n_layers, 4}, FALSE};
    tensors[1] = (NbTensor){"network.biases", NB_DTYPE_I32, &n->biases, 1, {n->n_channels}, FALSE};
    tensors[2] = (NbTensor){"network.scales", NB_DTYPE_F32, &n->scales, 1, {n->n_channels}, FALSE};
    tensors[3] = (NbTensor){"network.weights", NB_DTYPE_I8, &n->weights, 1, {n->n_weights}, FALSE};
}

/* The channels that the file has weights for; the first layer's last group is not full. */
static int count_inputs(const NbNetwork *network, int layer)
{
    return layer ? network->layers[layer].n_inputs * NB_GROUP : NB_INPUT_CHANNELS;
}

static gboolean fail_on_layer(int layer, const char *fault, GError **error)
{
    return nb_fail(error, NB_ERROR_INVALID, "layer %d of the network %s", layer + 1, fault);
}

static gboolean add_layer(NbNetwork *network, int index, GError **error)
{
    const guint32 *shape = network->shapes + (ptrdiff_t)4 * index;
    const guint32 kernel = shape[0], stride = shape[1], channels = shape[2], shortcut = shape[3];
    NbLayer *layer = &network->layers[index];

    if (kernel < 1 || kernel > 3 || stride != (kernel == 2 ? 2 : 1))
        return fail_on_layer(index, "is not 1x1, 3x3, or 2x2 with a stride of 2", error);
    if (channels == 0 || channels % NB_GROUP || channels > NB_MAX_CHANNELS)
        return fail_on_layer(
            index, "needs a multiple of 16 channels, up to " G_STRINGIFY(NB_MAX_CHANNELS), error);
    *layer = (NbLayer){
        .window = (int)kernel,
        .stride = (int)stride,
        .has_shortcut = shortcut != 0,
        .n_inputs = index ? layer[-1].n_outputs : NB_INPUT_GROUPS,
        .n_outputs = (int)channels / NB_GROUP,
        .biases_at = (int)network->packed_size,
        .scales_at = (int)(network->packed_size + channels * sizeof(gint32)),
        .weights_at = (int)(network->packed_size + channels * (sizeof(gint32) + sizeof(float))),
    };
    if (shortcut && (stride > 1 || count_inputs(network, index) != (int)channels))
        return fail_on_layer(index, "has a shortcut between maps of two shapes", error);
    network->n_channels += channels;
    network->n_weights += channels * kernel * kernel * count_inputs(network, index);
    network->packed_size = layer->weights_at + nb_packed_weight(layer, (int)channels, 0, 0, 0);
    if (network->packed_size > NB_MAX_NETWORK_BYTES)
        return nb_fail(error, NB_ERROR_LIMIT, "the network's weights are past the limit of %d MiB",
                       NB_MAX_NETWORK_BYTES >> 20);
    return TRUE;
}

static gboolean add_layers(NbNetwork *network, GError **error)
{
    int n_halvings = 0;

    for (int i = 0; i < network->n_layers; i++) {
        if (!add_layer(network, i, error))
            return FALSE;
        n_halvings += network->layers[i].stride == 2;
    }
    if (n_halvings != N_HALVINGS)
        return nb_fail(error, NB_ERROR_INVALID,
                       "the network has %d layers with a stride of 2; cells of 16 pixels need %d",
                       n_halvings, N_HALVINGS);
    return TRUE;
}

/* Packs the weights of one output, kernel row and group of inputs. FALSE if they are too large. */
static gboolean pack_lanes(const NbLayer *layer, int n_inputs, int output, int row, int first,
                           const gint8 *weights, gint8 *packed)
{
    int totals[2][2] = {{0}}, largest = 0; /* By lane and sign. */

    for (int column = 0; column < layer->window; column++) {
        const gint8 *from =
            weights +
            (ptrdiff_t)((output * layer->window + row) * layer->window + column) * n_inputs;
        gint8 *to = packed + nb_packed_weight(layer, output, row, column, first);

        for (int i = 0; i < MIN(NB_GROUP, n_inputs - first); i++) {
            const gint8 weight = to[i / 4 * 4 * NB_GROUP + i % 4] = from[first + i];

            totals[i / 2 % 2][0] += MAX(weight, 0);
            totals[i / 2 % 2][1] += MAX(-weight, 0);
            largest = MAX(largest, ABS(weight));
        }
    }
    return largest <= NB_MAX_WEIGHT && MAX(MAX(totals[0][0], totals[0][1]),
                                           MAX(totals[1][0], totals[1][1])) <= NB_MAX_LANE_WEIGHT;
}

static gboolean pack(NbNetwork *network, GError **error)
{
    const gint8 *weights = network->weights;
    const gint32 *biases = network->biases;
    const float *scales = network->scales;

    network->packed = g_aligned_alloc0(1, network->packed_size, NB_CACHE_LINE);
    for (int index = 0; index < network->n_layers; index++) {
        const NbLayer *layer = &network->layers[index];
        const int n_inputs = count_inputs(network, index), n_outputs = layer->n_outputs * NB_GROUP;

        memcpy(network->packed + layer->biases_at, biases, n_outputs * sizeof *biases);
        memcpy(network->packed + layer->scales_at, scales, n_outputs * sizeof *scales);
        for (int output = 0; output < n_outputs; output++, biases++, scales++) {
            if (*biases <= -MOST_BIAS || *biases >= MOST_BIAS ||
                !(*scales >= LEAST_SCALE && *scales <= MOST_SCALE))
                return fail_on_layer(index, "has a bias or a scale out of range", error);
            for (int i = 0; i < layer->window * layer->n_inputs; i++) {
                if (!pack_lanes(layer, n_inputs, output, i / layer->n_inputs,
                                i % layer->n_inputs * NB_GROUP, weights,
                                (gint8 *)network->packed + layer->weights_at))
                    return fail_on_layer(index, "has weights so large that sums could overflow",
                                         error);
            }
        }
        weights += (ptrdiff_t)n_outputs * layer->window * layer->window * n_inputs;
    }
    return TRUE;
}

static gboolean are_equal(const NbNetwork *a, const NbNetwork *b)
{
    return a->n_layers == b->n_layers &&
           memcmp(a->layers, b->layers, a->n_layers * sizeof *a->layers) == 0 &&
           memcmp(a->biases, b->biases, a->n_channels * sizeof *a->biases) == 0 &&
           memcmp((const void *)a->scales, (const void *)b->scales,
                  a->n_channels * sizeof *a->scales) == 0 &&
           memcmp(a->weights, b->weights, a->n_weights) == 0;
}

const NbNetwork *nb_network_read(const NbSafetensors *file, GError **error)
{
    const char *count = nb_safetensors_get(file, NB_LAYERS_KEY);
    g_autoptr(NbNetwork) network = g_new0(NbNetwork, 1);
    NbTensor tensors[NB_NETWORK_TENSORS];
    guint64 n_layers;

    if (!count || !g_ascii_string_to_unsigned(count, 10, 1, NB_MAX_LAYERS, &n_layers, NULL)) {
        g_set_error(error, NB_ERROR, NB_ERROR_INVALID, "it has no network of 1 to %d layers",
                    NB_MAX_LAYERS);
        return NULL;
    }
    network->n_layers = (int)n_layers;
    nb_network_list_tensors(network, tensors);
    if (!nb_safetensors_load(file, tensors, 1, error) || !add_layers(network, error))
        return NULL;
    nb_network_list_tensors(network, tensors);
    if (!nb_safetensors_load(file, tensors + 1, NB_NETWORK_TENSORS - 1, error))
        return NULL;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&known_lock);

    for (const GSList *link = known; link; link = link->next) {
        if (are_equal(link->data, network))
            return link->data;
    }
    if (!pack(network, error))
        return NULL;
    for (int i = 0; i < network->n_layers && nb_kernels()->convolve_two_rows; i++)
        network->winograd[i] = nb_winograd_new(&network->layers[i], network->packed);
    known = g_slist_prepend(known, network);
    return g_steal_pointer(&network);
}

static gboolean check_format(const NbSafetensors *file, GError **error)
{
    if (g_strcmp0(nb_safetensors_get(file, "format"), FORMAT) != 0)
        return nb_fail(error, NB_ERROR_INVALID, "not an nbclassify network, or damaged");
    if (g_strcmp0(nb_safetensors_get(file, "version"), "1") != 0)
        return nb_fail(error, NB_ERROR_INVALID,
                       "the network is not of format version 1, which this nbclassify reads");
    return nb_safetensors_verify(file, error);
}

const NbNetwork *nb_network_load(const char *path, GError **error)
{
    g_autoptr(GBytes) bytes = nb_safetensors_read(path, "network", NB_MAX_NETWORK_BYTES, error);
    g_auto(NbSafetensors) file = {0};
    const NbNetwork *network = NULL;

    if (bytes &&
        nb_safetensors_parse(&file, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes),
                             "network", error) &&
        check_format(&file, error))
        network = nb_network_read(&file, error);
    if (!network)
        g_prefix_error(error, "%s: ", path);
    return network;
}

const NbNetwork *nb_network_load_shipped(const char *name, GError **error)
{
    g_autofree char *path = nb_shipped_path(name, "nbn");

    if (!path)
        g_set_error(
            error, NB_ERROR, NB_ERROR_FAILED,
            "%s.nbn is missing from nbclassify's folder of models; install nbclassify again", name);
    return path ? nb_network_load(path, error) : NULL;
}

void nb_network_use(NbNetworkUse *use, const NbNetwork *network, int n_layers)
{
    NbMapShape *maps = use->maps;
    int side = NB_INPUT_SIDE;

    use->network = network;
    use->n_layers = n_layers;
    use->operations = 0;
    for (int i = 0; i < n_layers; i++)
        side *= network->layers[i].stride;
    maps[n_layers] = (NbMapShape){network->layers[n_layers - 1].n_outputs, side, 1, 0};
    for (int i = n_layers - 1; i >= 0; i--) {
        const NbLayer *layer = &network->layers[i];
        const NbMapShape out = maps[i + 1];

        maps[i] =
            (NbMapShape){layer->n_inputs, out.side / layer->stride, out.per_cell * layer->stride,
                         out.reach * layer->stride + (layer->window == 3)};
        use->operations += (double)out.per_cell * out.per_cell * layer->window * layer->window *
                           count_inputs(network, i) * layer->n_outputs * NB_GROUP;
    }
}

int nb_network_early_depth(const NbNetwork *network)
{
    int depth = network->n_layers - 1;

    while (network->layers[depth].stride == 1)
        depth--;
    return depth;
}

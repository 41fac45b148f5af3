/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A network's weights, from its own .nbn file or from a model or feature file that carries them. */
#pragma once

#include "base/error.h"
#include "kernels/winograd.h"

#define NB_MAX_LAYERS 32
#define NB_MAX_NETWORK_BYTES (16 << 20)
#define NB_NETWORK_TENSORS 4
#define NB_LAYERS_KEY "network_layers"

struct NbSafetensors;
struct NbTensor;

/* There is one of each content in a process. It never changes and is never freed, so recipes hold
 * it by a plain pointer and compare it by that. */
typedef struct NbNetwork {
    int n_layers;
    NbLayer layers[NB_MAX_LAYERS];
    guint8 *packed; /* What the layers point into. */
    gsize packed_size;
    NbWinograd *winograd[NB_MAX_LAYERS]; /* Where this processor can use them, else NULL. */

    /* As stored. */
    guint n_channels, n_weights; /* Of all layers. */
    guint32 *shapes;             /* [layer]: kernel, stride, channels, shortcut */
    gint32 *biases;
    float *scales;
    gint8 *weights; /* [layer][output][kernel row][kernel column][input] */
} NbNetwork;

/* Errors name the path. */
NB_API const NbNetwork *nb_network_load(const char *path, GError **error);
NB_API const NbNetwork *nb_network_load_shipped(const char *name, GError **error);

/* From any file that holds one, whose checksum has been verified. */
const NbNetwork *nb_network_read(const struct NbSafetensors *file, GError **error);

/* A file carries a network as these tensors, with its number of layers under NB_LAYERS_KEY. */
void nb_network_list_tensors(const NbNetwork *network, struct NbTensor *tensors);

/* How a recipe runs a network: its first `n_layers`, which make as many maps after the first. */
typedef struct NbNetworkUse {
    const NbNetwork *network; /* NULL: none, and nothing else is set. */
    int n_layers;
    int step; /* Of a picture's view, as in NbAxis... */
    int size; /* ...or, if not 0, the side of each sample's own view. */
    int first_feature;
    double operations; /* Multiply-adds for each cell. */
    NbMapShape maps[NB_MAX_LAYERS + 1];
} NbNetworkUse;

/* Fills all but `step`, `size` and `first_feature`. */
void nb_network_use(NbNetworkUse *use, const NbNetwork *network, int n_layers);

/* How many layers there are up to the last whose cells are 8 pixels. */
int nb_network_early_depth(const NbNetwork *network);

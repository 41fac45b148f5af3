/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Any bytes as a regions file; what is accepted is laid out on a small picture. */
#include "engine/regions.h"
#include "base/text.h"
#include "fuzz.h"

#include <string.h>

#define WIDTH 61
#define HEIGHT 45

static void lay_out(const GArray *drawn, NbScope scope)
{
    g_autoptr(GArray) regions = nb_regions_fit(drawn, WIDTH, HEIGHT);
    const NbRecipe recipe = {.scope = scope, .tile_size = NB_MIN_TILE_SIZE};
    g_autoptr(NbImage) image = nb_image_new(WIDTH, HEIGHT);
    g_autoptr(NbLayout) layout =
        nb_layout_new((const NbRegion *)regions->data, regions->len, WIDTH, HEIGHT, &recipe, 0);

    memset(image->luma, 0, image->stride * (HEIGHT + (HEIGHT + 1) / 2));
    const NbInput *input = nb_layout_input(layout, &image->picture);

    g_assert(nb_input_n_samples(input, &recipe) == layout->n_samples);
}

static gboolean is_picture(const char *name, gpointer data)
{
    return strlen(name) == 1;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = nb_text_decode(data, size, NULL);

    g_assert(!text || g_utf8_validate(text, -1, NULL));
    for (NbRegionKind kind = NB_REGIONS_ZONES; text && kind <= NB_REGIONS_UNLABELLED; kind++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
        const NbRegionContext context = {
            notes, .is_picture = kind == NB_REGIONS_EXAMPLES ? is_picture : NULL};
        g_autoptr(GArray) regions = nb_regions_parse(text, "fuzz", kind, &context, &error);

        g_assert(!regions != !error);
        if (regions)
            lay_out(regions, kind == NB_REGIONS_ZONES ? NB_SCOPE_WHOLE : NB_SCOPE_TILES);
    }
    return 0;
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The bands of a picture that is in memory. */
#include "tool/raster/bands.h"

typedef struct Packed {
    NbBands bands;
    guint8 *data;
} Packed;

static gboolean read_window(NbBands *bands, const NbBandWindow *window, GError **error)
{
    const guint8 *data = ((Packed *)bands)->data;
    const NbRect rect = window->rect;
    gsize n = 0;

    for (int y = rect.y; y < rect.y + rect.height; y += window->step) {
        for (int x = rect.x; x < rect.x + rect.width; x += window->step) {
            for (guint i = 0; i < window->n_bands; i++, n++) {
                const gsize at =
                    ((gsize)y * bands->width + x) * bands->n_stored + window->bands[i] - 1;

                if (bands->is_deep)
                    ((double *)window->samples)[n] = data[2 * at] << 8 | data[2 * at + 1];
                else
                    ((guint8 *)window->samples)[n] = data[at];
            }
        }
    }
    return TRUE;
}

static void free_packed(NbBands *bands)
{
    g_free(((Packed *)bands)->data);
    g_free(bands);
}

NbBands *nb_bands_new_packed(guint8 *data, int width, int height, guint n_channels, guint greatest)
{
    Packed *self = g_new(Packed, 1);

    self->data = data;
    self->bands = (NbBands){
        .width = width,
        .height = height,
        .n_bands = n_channels < 3 ? 1 : 3,
        .n_stored = n_channels,
        .is_deep = greatest > G_MAXUINT8,
        .white = greatest + 1.0,
        .read = read_window,
        .free = free_packed,
    };
    g_snprintf(self->bands.depth, sizeof self->bands.depth, "%u-bit", g_bit_storage(greatest));
    return &self->bands;
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Stretches GRAY16 pictures through a table. */
#include "engine/stretch.h"

struct NbStretcher {
    double low, high;
    NbPicture picture;
    guint8 table[G_MAXUINT16 + 1];
    guint8 pixels[];
};

static NbStretcher *stretcher_new(const NbLevels *levels, int width, int height)
{
    NbStretcher *self = g_malloc(sizeof *self + (gsize)width * height);

    self->low = levels->low;
    self->high = levels->high;
    self->picture = (NbPicture){NB_FORMAT_GRAY8, width, height, {self->pixels}, .strides = {width}};
    for (guint sample = 0; sample < G_N_ELEMENTS(self->table); sample++)
        self->table[sample] = nb_stretch(sample, levels->low, levels->high);
    return self;
}

const NbPicture *nb_stretch_picture(NbStretcher **stretcher, const NbLevels *levels,
                                    const NbPicture *picture)
{
    const int width = picture->width, height = picture->height;
    NbStretcher *self = *stretcher;

    if (picture->format != NB_FORMAT_GRAY16_LE || !nb_levels_have_range(levels))
        return picture;
    if (!self || self->low != levels->low || self->high != levels->high ||
        self->picture.width != width || self->picture.height != height) {
        g_free(self);
        self = *stretcher = stretcher_new(levels, width, height);
    }
    for (int y = 0; y < height; y++) {
        const guint8 *in = picture->planes[0] + y * picture->strides[0];
        guint8 *out = self->pixels + (gsize)y * width;

        for (int x = 0; x < width; x++, in += 2)
            out[x] = self->table[in[0] | in[1] << 8];
    }
    return &self->picture;
}

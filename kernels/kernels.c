/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fills the table of kernels for the instruction sets at hand, and converts pictures by it. */
#include "kernels/kernels.h"

#include <pthread.h>

static NbKernels best;

void nb_kernels_init(NbKernels *kernels, unsigned flags)
{
    nb_kernels_init_c(kernels);
    nb_network_init_c(kernels);
#if defined(__x86_64__)
    if (flags & NB_CPU_AVX2) {
        nb_kernels_init_avx2(kernels);
        nb_network_init_avx2(kernels, flags & NB_CPU_AVX_VNNI);
    }
    if (flags & NB_CPU_AVX512) {
        nb_kernels_init_avx512(kernels);
        nb_network_init_avx512(kernels, flags & NB_CPU_AVX512_VNNI);
    }
#elif defined(__aarch64__)
    if (flags & NB_CPU_NEON) {
        nb_kernels_init_neon(kernels);
        nb_network_init_neon(kernels, flags & NB_CPU_DOTPROD);
    }
#endif
}

static void choose_best(void)
{
    nb_kernels_init(&best, nb_cpu_flags());
}

const NbKernels *nb_kernels(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, choose_best);
    return &best;
}

void nb_unpack_rect(const NbKernels *kernels, const NbPicture *picture, NbRect rect, uint8_t *luma,
                    uint8_t *chroma, ptrdiff_t stride)
{
    const NbPacking *packing = nb_format_packing(picture->format);
    /* The last chroma of an odd side needs the pixels beyond it, if the picture has them. */
    const int width = nb_min(rect.width + rect.width % 2, picture->width - rect.x);
    const int height = nb_min(rect.height + rect.height % 2, picture->height - rect.y);
    const int paired = width & ~1;

    for (int y = 0; y < height; y += 2, luma += 2 * stride, chroma += stride) {
        uint8_t *lower = y + 1 < height ? luma + stride : luma;
        const uint8_t *rows[6];

        for (int i = 0; i < 6; i++) {
            const int c = i % 3, row = nb_min(rect.y + y + i / 3, picture->height - 1);

            rows[i] = picture->planes[packing->planes[c]] + packing->offsets[c] +
                      nb_picture_offset(picture, c, rect.x, row);
        }
        kernels->unpack(packing, rows, paired, luma, lower, chroma);
        if (paired < width) {
            int quad[6];

            nb_unpack_quad(packing, rows, paired, paired, quad);
            lower[paired] = quad[2];
            luma[paired] = quad[0];
            chroma[paired] = quad[4];
            chroma[paired + 1] = quad[5];
        }
    }
}

NbPicture nb_picture_to_nv12(const NbPicture *picture, uint8_t *luma, uint8_t *chroma,
                             ptrdiff_t stride)
{
    const bool yuv = nb_format_packing(picture->format)->kind == NB_YUV;

    nb_unpack_rect(nb_kernels(), picture, (NbRect){0, 0, picture->width, picture->height}, luma,
                   chroma, stride);
    return (NbPicture){
        .format = NB_FORMAT_NV12,
        .width = picture->width,
        .height = picture->height,
        .planes = {luma, chroma},
        .strides = {stride, stride},
        .limited_range = picture->limited_range,
        .matrix = yuv ? picture->matrix : NB_MATRIX_BT601,
    };
}

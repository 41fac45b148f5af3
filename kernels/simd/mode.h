/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernel `mode`. Counting a few candidate colours with vector compares, until no other can
 * win, is several times faster than a histogram, whose increments wait for each other. */
#pragma once

#include "kernels/formulas/blocks.h"
#include "kernels/kernels.h"

#define MODE_WORDS (NB_VECTOR_BYTES / 2)
#define MODE_MAX_PIXELS 16384
#define MODE_CANDIDATES 4 /* Counted in one pass. */
#define MODE_MAX_PASSES 10
#define MODE_PROBES 64

typedef struct Tally {
    int best, best_count;
    int uncounted;
    uint64_t counted[NB_MODE_KEYS / 64];
} Tally;

/* Each byte's level, in its upper four bits. */
NB_INLINE vuw mode_levels(vq bytes)
{
    return (vuw)(~v_excess(~bytes, (vq){0} + 0x0808080808080808U) & 0xf0f0f0f0f0f0f0f0U);
}

NB_INLINE vuw chroma_keys(const NbPlanes *planes, int x, int y)
{
    const uint8_t *cb = nb_pixel(planes, 1, x >> 1, y >> 1),
                  *cr = nb_pixel(planes, 2, x >> 1, y >> 1);
    vuw pairs;

    if (planes->chroma_step == 1)
        return mode_levels(v_load_wide(cb)) | mode_levels(v_load_wide(cr)) >> 4;
    pairs = mode_levels(v_load(cb < cr ? cb : cr));
    return cb < cr ? (pairs & 0xff) | pairs >> 12 : pairs >> 8 | (pairs & 0xff) >> 4;
}

/* The block's keys, in no particular order. */
static void list_keys(const NbPlanes *planes, NbRect rect, uint16_t *keys)
{
    const int right = rect.x + rect.width, first = nb_min(rect.x + rect.x % 2, right);

    for (int y = rect.y; y < rect.y + rect.height; y++) {
        const uint8_t *row = nb_pixel(planes, 0, 0, y);
        int x = first;

        if (first > rect.x)
            *keys++ = nb_mode_key(planes, rect.x, y);
        for (; x + NB_VECTOR_BYTES <= right; x += NB_VECTOR_BYTES, keys += NB_VECTOR_BYTES) {
            const vuw luma = mode_levels(v_load(row + x)), chroma = chroma_keys(planes, x, y);

            v_store(keys, (vq)((luma & 0xff) << 4 | chroma));
            v_store(keys + MODE_WORDS, (vq)((luma >> 4 & 0xf00) | chroma));
        }
        for (; x < right; x++)
            *keys++ = nb_mode_key(planes, x, y);
    }
}

NB_INLINE void tally_note(Tally *tally, int key, int count)
{
    if (count > tally->best_count || (count == tally->best_count && key < tally->best)) {
        tally->best = key;
        tally->best_count = count;
    }
}

/* Probes scattered pixels, so that frequent colours tend to be met first. */
static int find_candidates(const uint16_t *keys, int n, uint32_t *probe, Tally *tally,
                           int *candidates)
{
    int found = 0;

    for (int i = 0; i < MODE_PROBES && found < MODE_CANDIDATES; i++) {
        const int key = keys[(uint64_t)(*probe += 0x9e3779b9U) * n >> 32];
        const bool is_new = !(tally->counted[key / 64] >> key % 64 & 1);

        tally->counted[key / 64] |= UINT64_C(1) << key % 64;
        candidates[found] = key;
        found += is_new;
    }
    return found;
}

static void count_candidates(const uint16_t *keys, int n, const int *candidates, int n_candidates,
                             Tally *tally)
{
    vw wanted[MODE_CANDIDATES], counts[MODE_CANDIDATES] = {{0}};

    NB_UNROLLED
    for (int c = 0; c < MODE_CANDIDATES; c++)
        wanted[c] = (vw){0} + (int16_t)candidates[c];
    for (int i = 0; i < n; i += MODE_WORDS) {
        const vw words = (vw)v_load(keys + i);

        NB_UNROLLED
        for (int c = 0; c < MODE_CANDIDATES; c++)
            counts[c] -= words == wanted[c];
    }
    NB_UNROLLED
    for (int c = 0; c < MODE_CANDIDATES; c++) {
        const int count = (int)vi_total(v_dot((vq)counts[c], (vq)((vw){0} + 1)));

        if (c < n_candidates) {
            tally_note(tally, candidates[c], count);
            tally->uncounted -= count;
        }
    }
}

static void count_all(const uint16_t *keys, int n, Tally *tally)
{
    uint16_t counts[NB_MODE_KEYS] = {0};

    for (int i = 0; i < n; i++)
        tally_note(tally, keys[i], ++counts[keys[i]]);
}

static void mode(const NbPlanes *planes, const NbBand *band, int block, int64_t *sums)
{
    const NbRect rect = nb_block(band, block);
    const int n = rect.width * rect.height;
    _Alignas(NB_VECTOR_BYTES) uint16_t keys[MODE_MAX_PIXELS + MODE_WORDS];
    Tally tally = {.uncounted = n};
    uint32_t probe = 0;

    if (n > MODE_MAX_PIXELS || !nb_mode_is_in_band(band, rect)) {
        nb_mode_c(planes, band, block, sums);
        return;
    }
    list_keys(planes, rect, keys);
    v_store(keys + n, ~(vq){0}); /* No key: the rest of the last vector matches nothing. */
    for (int pass = 0; pass < MODE_MAX_PASSES && tally.uncounted >= tally.best_count; pass++) {
        int candidates[MODE_CANDIDATES] = {0};
        const int n_candidates = find_candidates(keys, n, &probe, &tally, candidates);

        count_candidates(keys, n, candidates, n_candidates, &tally);
    }
    if (tally.uncounted >= tally.best_count)
        count_all(keys, n, &tally);
    for (int plane = 0; plane < 3; plane++)
        sums[plane] += nb_mode_value(tally.best, plane);
}

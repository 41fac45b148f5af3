/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs every family's cases for each CPU flag that this processor has.
 *
 * Usage: check [CASES [FIRST_SEED]] */
#include "check.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define MOST_MAPPINGS 16
#define SKIPPED 77

static const struct {
    const char *name;
    CheckFunc *run;
} families[] = {
    {"unpack", check_unpack},     {"texture", check_texture},   {"detail", check_detail},
    {"mode", check_mode},         {"mean", check_mean},         {"gradient", check_gradient},
    {"features", check_features}, {"score", check_score},       {"blend", check_blend},
    {"fitting", check_fitting},   {"multiply", check_multiply}, {"look", check_look},
    {"convolve", check_convolve}, {"winograd", check_winograd}, {"pool", check_pool},
    {"edges", check_edges},       {"compare", check_compare},
};

static struct {
    void *start;
    size_t size;
} mappings[MOST_MAPPINGS];
static int n_mappings;
static Check current;

/* SplitMix64. */
static uint32_t next(Check *check)
{
    uint64_t z = check->state += 0x9e3779b97f4a7c15U;

    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9U;
    z = (z ^ z >> 27) * 0x94d049bb133111ebU;
    return z >> 32;
}

int check_int(Check *check, int low, int high)
{
    return low + (int)(next(check) % (uint32_t)(high - low + 1));
}

float check_float(Check *check, float low, float high)
{
    return low + (high - low) * (float)next(check) * 0x1p-32F;
}

void check_describe(Check *check, const char *format, ...)
{
    const size_t used = strlen(check->parameters);
    va_list args;

    va_start(args, format);
    vsnprintf(check->parameters + used, sizeof check->parameters - used, format, args);
    va_end(args);
}

void *check_alloc(Check *check, size_t size)
{
    const size_t page = sysconf(_SC_PAGESIZE), inner = (size + page - 1) / page * page;
    uint8_t *start = mmap(NULL, inner + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (start == MAP_FAILED || n_mappings == MOST_MAPPINGS ||
        mprotect(start + page, inner, PROT_READ | PROT_WRITE) != 0)
        abort();
    mappings[n_mappings].start = start;
    mappings[n_mappings++].size = inner + 2 * page;
    return start + page + (check_int(check, 0, 3) ? inner - size : 0);
}

uint8_t *check_pixels(Check *check, size_t size)
{
    uint8_t *pixels = check_alloc(check, size);
    const int kind = check_int(check, 0, 5), base = check_int(check, 0, 235);

    for (size_t i = 0; i < size; i++) {
        const uint32_t random = next(check);
        const uint32_t kinds[] = {random, random % 2 * 255,   i % 2 * 255,
                                  255,    base + random % 20, base + random % 3};

        pixels[i] = kinds[kind];
    }
    return pixels;
}

NbPlanes check_planes(Check *check, int width, int height)
{
    NbPicture picture = {.format = check_int(check, NB_FORMAT_NV12, NB_FORMAT_GRAY8),
                         .width = width,
                         .height = height};
    const NbPacking *packing = nb_format_packing(picture.format);
    NbPlanes planes;

    for (int c = 0; c < 3; c++) {
        const int plane = packing->planes[c];
        const ptrdiff_t row_bytes = c == 0 ? width : (width + 1) / 2 * packing->steps[c];

        if (picture.planes[plane])
            continue;
        picture.strides[plane] = row_bytes + check_int(check, 0, 5);
        picture.planes[plane] =
            check_pixels(check, (height - 1) / (c ? 2 : 1) * picture.strides[plane] + row_bytes);
    }
    check_describe(check, ", %s %dx%d", nb_format_name(picture.format), width, height);
    nb_picture_planes(&picture, &planes);
    return planes;
}

static void report_crash(int number)
{
    if (write(STDOUT_FILENO, current.parameters, sizeof current.parameters) < 0)
        _exit(EXIT_FAILURE);
    _exit(128 + number);
}

static bool run_family(const char *name, size_t family, long first_seed, long n_cases)
{
    for (long seed = first_seed; seed < first_seed + n_cases; seed++) {
        bool same;

        current.state = seed;
        memset(current.parameters, 0, sizeof current.parameters);
        check_describe(&current, "FAILED %s %s, seed %ld", name, families[family].name, seed);
        same = families[family].run(&current);
        for (; n_mappings > 0; n_mappings--)
            munmap(mappings[n_mappings - 1].start, mappings[n_mappings - 1].size);
        if (!same) {
            puts(current.parameters);
            return false;
        }
    }
    printf("ok %s %s\n", name, families[family].name);
    return true;
}

int main(int argc, char **argv)
{
    const long n_cases = argc > 1 ? strtol(argv[1], NULL, 10) : 400;
    const long first_seed = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    int n_levels = 0, n_failed = 0;

    setvbuf(stdout, NULL, _IOLBF, 0);
    signal(SIGSEGV, report_crash);
    nb_kernels_init(&current.reference, 0);
    for (unsigned flag = 1; flag <= nb_cpu_detect(); flag *= 2) {
        char name[32];

        if (!(nb_cpu_detect() & flag))
            continue;
        n_levels++;
        snprintf(name, sizeof name, "%s (flag %u)", nb_cpu_name(flag), flag);
        nb_kernels_init(&current.tested, nb_cpu_detect() & (2 * flag - 1));
        for (size_t family = 0; family < sizeof families / sizeof *families; family++)
            n_failed += !run_family(name, family, first_seed, n_cases);
    }
    return n_levels == 0 ? SKIPPED : n_failed > 0;
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Loads OpenBLAS when a fit needs it: linked in, it would slow the start of every command. */
#include "learn/rbf/blas.h"

#include "base/error.h"
#include "kernels/cpu.h"

#include <dlfcn.h>

#define LIBRARY "libopenblas.so.0"

/* The values of cblas.h, which the build does not need. */
enum {
    ROW_MAJOR = 101,
    PLAIN = 111,
    TRANSPOSED = 112,
    LOWER = 122,
};

static struct {
    void (*set_threads)(int n);
    const char *(*describe)(void);
    void (*sgemm)(int order, int form_a, int form_b, int m, int n, int k, float alpha,
                  const float *a, int lda, const float *b, int ldb, float beta, float *c, int ldc);
    void (*dsyrk)(int order, int half, int form, int n, int k, double alpha, const double *a,
                  int lda, double beta, double *c, int ldc);
    void (*dpotrf)(const char *half, const int *n, double *a, const int *lda, int *info,
                   size_t half_length);
    void (*dpotrs)(const char *half, const int *n, const int *n_vectors, const double *a,
                   const int *lda, double *b, const int *ldb, int *info, size_t half_length);
} blas;

/* The library reads both as it loads. Without the first it starts a thread for each core. Without
 * the second it takes a processor that is newer than itself for one with SSE3. */
void nb_blas_set_environment(void)
{
    const unsigned flags = nb_cpu_detect();

    g_setenv("OPENBLAS_NUM_THREADS", "1", TRUE);
    if (flags & NB_CPU_AVX2)
        g_setenv("OPENBLAS_CORETYPE", flags & NB_CPU_AVX512 ? "SkylakeX" : "Haswell", FALSE);
}

/* Returns what went wrong, or NULL. */
static gpointer load(gpointer unused)
{
    const struct {
        const char *name;
        void **address;
    } symbols[] = {
        {"openblas_set_num_threads", (void **)&blas.set_threads},
        {"openblas_get_config", (void **)&blas.describe},
        {"cblas_sgemm", (void **)&blas.sgemm},
        {"cblas_dsyrk", (void **)&blas.dsyrk},
        {"dpotrf_", (void **)&blas.dpotrf},
        {"dpotrs_", (void **)&blas.dpotrs},
    };
    void *library = dlopen(LIBRARY, RTLD_LAZY | RTLD_LOCAL);

    for (guint i = 0; i < G_N_ELEMENTS(symbols); i++) {
        if (!library || !(*symbols[i].address = dlsym(library, symbols[i].name)))
            return g_strdup(dlerror());
    }
    blas.set_threads(1);
    nb_log("loaded %s", blas.describe());
    return NULL;
}

gboolean nb_blas_load(GError **error)
{
    static GOnce once = G_ONCE_INIT;
    const char *failure = g_once(&once, load, NULL);

    return !failure || nb_fail(error, NB_ERROR_FAILED,
                               "fitting rbf needs OpenBLAS (Debian: libopenblas0): %s", failure);
}

void nb_blas_multiply(NbProduct product, guint n_rows, guint n_columns, guint n_inner,
                      const float *a, const float *b, float keep, float *out)
{
    const int m = (int)n_rows, n = (int)n_columns, k = (int)n_inner;

    blas.sgemm(ROW_MAJOR, product == NB_AT_B ? TRANSPOSED : PLAIN,
               product == NB_A_BT ? TRANSPOSED : PLAIN, m, n, k, 1, a, product == NB_AT_B ? m : k,
               b, product == NB_A_BT ? k : n, keep, out, n);
}

void nb_blas_add_gram(guint n_rows, guint side, const double *a, double *out)
{
    const int n = (int)side;

    blas.dsyrk(ROW_MAJOR, LOWER, TRANSPOSED, n, (int)n_rows, 1, a, n, 1, out, n);
}

/* LAPACK goes column by column, so its upper half is our lower. */
gboolean nb_blas_factor(guint side, double *matrix)
{
    const int n = (int)side;
    int info;

    blas.dpotrf("U", &n, matrix, &n, &info, 1);
    return info == 0;
}

void nb_blas_solve(guint side, const double *factor, guint n_vectors, double *vectors)
{
    const int n = (int)side, count = (int)n_vectors;
    int info;

    blas.dpotrs("U", &n, &count, factor, &n, vectors, &n, &info, 1);
}

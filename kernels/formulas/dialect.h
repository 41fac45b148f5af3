/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What lets the headers of this folder compile both as C11 and as OpenCL C 1.2. */
#pragma once

#ifdef __OPENCL_VERSION__

#pragma OPENCL FP_CONTRACT OFF
#define NB_GLOBAL __global
typedef uchar nb_byte;
typedef long nb_long;
#define nb_float_bits as_int
#define nb_abs(a) ((int)abs(a))

#else

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define NB_GLOBAL
typedef uint8_t nb_byte;
typedef int64_t nb_long;
#define nb_abs abs

static inline int nb_float_bits(float value)
{
    const union {
        float value;
        int bits;
    } both = {value};

    return both.bits;
}

#endif

#ifndef __has_feature
#define __has_feature(name) 0 // NOLINT(bugprone-reserved-identifier)
#endif

/* Under a sanitizer, the unrolled kernels would take many minutes to compile. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) ||                               \
    __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define NB_INLINE static inline
#define NB_UNROLLED
#elif defined(__clang__)
/* A plain "unroll" would unroll by parts before inlining shows the count, and then never again. */
#define NB_INLINE static inline __attribute__((always_inline))
#define NB_UNROLLED _Pragma("clang loop unroll(full)")
#elif defined(__OPENCL_VERSION__)
#define NB_INLINE static inline __attribute__((always_inline))
#define NB_UNROLLED _Pragma("unroll")
#else
#define NB_INLINE static inline __attribute__((always_inline))
#define NB_UNROLLED _Pragma("GCC unroll 128")
#endif

NB_INLINE int nb_min(int a, int b)
{
    return a < b ? a : b;
}

NB_INLINE int nb_max(int a, int b)
{
    return a > b ? a : b;
}

/* The rounded mean that every halving uses. */
NB_INLINE int nb_average(int a, int b)
{
    return (a + b + 1) >> 1;
}

NB_INLINE int nb_ceil_div(int a, int b)
{
    return (a + b - 1) / b;
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The lanes of the formulas in OpenCL C; c/lanes.h says what the names mean. A GPU has one sample
 * to a work item. A device that is a CPU is given eight, since its compiler will not find them. */
#pragma once

#include "kernels/formulas/dialect.h"

#if NB_LANES == 8
typedef float8 vf;
typedef uint8 vu;
#define vf_load(from) vload8(0, from)
#define vf_store(to, value) vstore8(value, 0, to)
#define vf_bits as_uint8
#define vf_from_bits as_float8
#define vf_from_int(value) convert_float8(as_int8(value))
#else
typedef float vf;
typedef uint vu;
#define vf_load(from) (*(from))
#define vf_store(to, value) (*(to) = (value))
#define vf_bits as_uint
#define vf_from_bits as_float
#define vf_from_int(value) convert_float(as_int(value))
#endif

#define vf_set(value) ((vf)(value))
#define vf_fma fma

NB_INLINE vf vf_if_less(vf a, vf b, vf then, vf otherwise)
{
    return a < b ? then : otherwise;
}

NB_INLINE vf vf_min(vf a, vf b)
{
    return a < b ? a : b;
}

NB_INLINE vf vf_max(vf a, vf b)
{
    return a > b ? a : b;
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A fuzzer's input as a file, for readers that take a path. */
#pragma once

#include <glib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Valid until the next call. */
static inline const char *memory_file(const void *data, size_t size)
{
    static char path[32];
    static int file = -1;

    if (file < 0) {
        file = memfd_create("input", 0);
        g_snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    }
    g_assert_true(ftruncate(file, 0) == 0 && pwrite(file, data, size, 0) == (ssize_t)size);
    return path;
}

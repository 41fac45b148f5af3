/* Formats the engine's messages for whoever listens. */
#include "engine/log.h"

#include <stdatomic.h>

static _Atomic(NbLogFunc) listener;

void nb_log_set_func(NbLogFunc func)
{
    atomic_store(&listener, func);
}

void nb_log(const char *format, ...)
{
    const NbLogFunc func = atomic_load(&listener);
    g_autofree char *message = NULL;
    va_list args;

    if (!func)
        return;
    va_start(args, format);
    message = g_strdup_vprintf(format, args);
    va_end(args);
    func(message);
}

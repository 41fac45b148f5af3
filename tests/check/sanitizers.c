/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tells the sanitizers what they cannot see inside a GLib that was built without them, so that the
 * project's own code needs no suppression. Linked into every element test. */
#include <glib.h>

#ifdef __SANITIZE_ADDRESS__

#include <sanitizer/asan_interface.h>
#include <sanitizer/lsan_interface.h>

/* An OpenCL driver with LLVM in it replaces the signal stack of the thread that loads it. */
const char *__asan_default_options(void)
{
    return "use_sigaltstack=0";
}

/* GLib abandons its first table of quarks on purpose. So what libraries allocate as they are
 * loaded, which is between these two, is not counted. */
__attribute__((section(".preinit_array"),
               used)) static void (*before_libraries)(void) = __lsan_disable;

__attribute__((constructor)) static void after_libraries(void)
{
    __lsan_enable();
}

#endif

#ifdef __SANITIZE_THREAD__

#include <dlfcn.h>
#include <sanitizer/tsan_interface.h>

/* GLib's locks are bare futexes. These stand in front of its functions, and add the ordering. */
#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

void g_mutex_lock(GMutex *mutex)
{
    REAL(g_mutex_lock)(mutex);
    __tsan_acquire(mutex);
}

void g_mutex_unlock(GMutex *mutex)
{
    __tsan_release(mutex);
    REAL(g_mutex_unlock)(mutex);
}

/* A pad's stream lock is one of these. */
void g_rec_mutex_lock(GRecMutex *mutex)
{
    REAL(g_rec_mutex_lock)(mutex);
    __tsan_acquire(mutex);
}

void g_rec_mutex_unlock(GRecMutex *mutex)
{
    __tsan_release(mutex);
    REAL(g_rec_mutex_unlock)(mutex);
}

void g_cond_wait(GCond *condition, GMutex *mutex)
{
    __tsan_release(mutex);
    REAL(g_cond_wait)(condition, mutex);
    __tsan_acquire(mutex);
}

gboolean g_atomic_ref_count_dec(gatomicrefcount *count)
{
    __tsan_release(count);
    const gboolean last = REAL(g_atomic_ref_count_dec)(count);
    if (last)
        __tsan_acquire(count);
    return last;
}

static _Thread_local GDestroyNotify clear_box;

static void acquire_and_clear(gpointer box)
{
    __tsan_acquire(box);
    if (clear_box)
        clear_box(box);
}

void g_atomic_rc_box_release_full(gpointer box, GDestroyNotify clear)
{
    clear_box = clear;
    __tsan_release(box);
    REAL(g_atomic_rc_box_release_full)(box, acquire_and_clear);
}

#endif

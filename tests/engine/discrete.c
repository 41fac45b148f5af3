/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Linked into a test, makes its devices claim to be discrete GPUs from the start. */
#include "driver.h"

__attribute__((constructor)) static void pretend(void)
{
    driver_pretend_discrete();
}

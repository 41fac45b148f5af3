/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The public library: reads what the nbclassify element has attached to a buffer, and
 * classifies pictures in memory.
 *
 *     #include <gst/nbclassify/nbclassify.h>      pkg-config gstreamer-nbclassify-1.0
 */
#pragma once

#include "classifier.h"
#include "meta.h"
#include "result.h"

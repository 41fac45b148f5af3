/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GstNbClassifier is abstract, and the plugin has its one subclass. So a program that only reads
 * results loads no engine. Not installed. */
#pragma once

#include "meta/result.h"

#define NB_CLASSIFIER_SUBCLASS "GstNbPluginClassifier"

typedef struct _GstNbClassifier {
    GstObject parent;
} GstNbClassifier;

typedef struct GstNbClassifierClass {
    GstObjectClass parent;
    /* Loads the model. */
    gboolean (*start)(GstNbClassifier *classifier, GError **error);
    GstNbResult *(*classify)(GstNbClassifier *classifier, GBytes *pixels, int width, int height,
                             int stride, const char *format, GError **error);
} GstNbClassifierClass;

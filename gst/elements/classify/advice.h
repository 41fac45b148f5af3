/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Warnings about a stream that runs, but whose results are likely not what its user wants. */
#pragma once

#include "elements/classify/settings.h"
#include "meta/result.h"

/* All zero is a stream of which nothing is known. Each warning is posted once. */
typedef struct NbAdvice {
    guint64 frames;
    double untypical, recently_untypical; /* Sums over all frames, and over the latest few. */
    gboolean warned_of_untypical, warned_of_zones, warned_of_novelty;
} NbAdvice;

void nb_advice_observe(NbAdvice *advice, GstElement *element, const NbSettings *settings,
                       GstNbResult *result);

/* At the end of a stream, which may have been too short to judge before. */
void nb_advice_conclude(NbAdvice *advice, GstElement *element);

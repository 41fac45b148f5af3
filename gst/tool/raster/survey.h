/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds where the samples of deep pictures lie, within a bounded memory. */
#pragma once

#include "model/levels.h"

/* Start from all zeros. */
typedef struct NbSurvey {
    GArray *samples; /* An even share of those that were added, as doubles. */
    guint64 n_added;
    guint n_halvings;
    double white; /* As in NbBands, if all the pictures agree; else 0. */
    char depth[24];
} NbSurvey;

void nb_survey_clear(NbSurvey *survey);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NbSurvey, nb_survey_clear)

/* The samples that follow are of a picture with this depth, as NbBands has it. */
void nb_survey_begin(NbSurvey *survey, const char *depth, double white);
void nb_survey_add(NbSurvey *survey, double sample);

/* Sets the range that nearly all samples lie in. Dead, saturated and filling values do not widen
 * it, and it may be empty. FALSE if there were no samples. */
gboolean nb_survey_span(NbSurvey *survey, NbLevels *span);

/* Sets a range in round numbers, with room to spare. FALSE if none is needed: there were no
 * samples, or they use their depth as a photograph does. */
gboolean nb_survey_choose(NbSurvey *survey, NbLevels *levels);

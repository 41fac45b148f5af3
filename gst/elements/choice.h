/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which of a frame's results an element reads and which of its classes, and what it says if they
 * are not there. */
#pragma once

#include "meta/result.h"

/* The properties `result-id` and `classes`. All zero is every class of the latest result. */
typedef struct NbChoice {
    char *result_id; /* Under the object lock, as `classes` is. */
    GStrv classes;
    gboolean warned_of_class, warned_of_result; /* The streaming thread's. */
} NbChoice;

void nb_choice_clear(NbChoice *choice);

/* The chosen result, or NULL; and a copy of the chosen classes, or NULL for all. Warns once of
 * either's being missing. Takes the element's object lock. */
GstNbResult *nb_choice_read(NbChoice *choice, GstElement *element, GstBuffer *buffer,
                            GStrv *classes);

GParamSpec *nb_result_id_spec(void);

/* Whether the names are a lone "all" that is no class of the result, which may be NULL. */
gboolean nb_means_all_classes(char *const *names, const GstNbResult *result);

/* NULL if the result's model has all the names, of which "unknown" may be one. Otherwise a
 * sentence that names the first missing class and those that there are. `names` may be NULL. */
char *nb_find_missing_class(char *const *names, const GstNbResult *result);

/* These post a warning and set `warned`, unless it is set already. What nbteach may yet teach is
 * not missed. */
void nb_warn_of_missing_class(GstElement *element, char *const *names, GstBuffer *buffer,
                              const GstNbResult *result, gboolean *warned);
void nb_warn_of_missing_result(GstElement *element, GstBuffer *buffer, gboolean *warned);

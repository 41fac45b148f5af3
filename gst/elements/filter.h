/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which of a frame's results an element reads and which of its classes, and what it says if they
 * are not there. */
#pragma once

#include "meta/result.h"

#define NB_WILDCARD "all"

/* Whether a list of classes, zones or region types selects everything: it is NULL, or it is the
 * wildcard alone while nothing is known to have that name. */
gboolean nb_names_select_all(char *const *names, gboolean wildcard_is_a_name);

/* All zero is every class of the latest result. */
typedef struct NbResultFilter {
    char *result_id; /* A property, as `classes` is. */
    GStrv classes;

    /* The streaming thread's. Zero it to start again. */
    struct NbFilterWarnings {
        gboolean had_no_result;
        GQuark missing_class; /* The last that was warned of. */
        gboolean caller_checks_classes;
    } warnings;
} NbResultFilter;

GParamSpec *nb_result_id_spec(void);
GParamSpec *nb_edges_spec(gboolean by_default);
GParamSpec *nb_edge_threads_spec(void);

/* The chosen result, or NULL; and a copy of the chosen classes, or NULL for all. Warns once of
 * either's being missing, unless nbteach may yet teach it. Takes the element's object lock. */
GstNbResult *nb_result_filter_read(NbResultFilter *filter, GstElement *element, GstBuffer *buffer,
                                   GStrv *classes);

/* NULL if the result's model has the class, which may be "unknown" or NULL. Otherwise a sentence
 * that lists the classes that there are. */
char *nb_describe_missing_class(const char *name, const GstNbResult *result);

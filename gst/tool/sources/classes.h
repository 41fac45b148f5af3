/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The classes file, which says what a mask's values or colours stand for. */
#pragma once

#include "tool/sources/class-table.h"

#define NB_UNLABELLED 255

/* One line of the file: `name`, `name:r,g,b` as in a labelmap.txt, or a row of a table. */
typedef struct NbClassLine {
    guint8 label;    /* An index into NbClasses.names, or NB_UNLABELLED for a line "-". */
    guint32 colour;  /* 0xRRGGBB, or NB_NO_COLOUR. */
    gboolean listed; /* FALSE for a value that the file skips. */
} NbClassLine;

typedef struct NbClasses {
    GStrv names; /* In the file's order; lines with one name are one class. */
    guint n_names;
    NbClassLine *lines; /* [mask value] */
    guint n_lines;
    gboolean numbered;   /* The file gives the values, and not only an order. */
    GHashTable *colours; /* To their lines. */
    GPtrArray *notes;    /* Strings that tell the user what was assumed. */

    /* Zero, until nb_manifest_survey_masks() has seen the masks. */
    gboolean values_first; /* A grey that is both listed as a value and as a colour is the value. */
    guint white;           /* If not 0, this value stands for the second of two lines. */
    gboolean soft;         /* Greys between 0 and `white` go to the nearer line. */
    guint64 n_pixels[NB_UNLABELLED + 1]; /* [label] */
    guint n_masks, n_plain_masks;        /* A plain mask has only one value. */

    guint8 thin[NB_UNLABELLED + 1]; /* [label]; see nb_manifest_find_thin_classes(). */
} NbClasses;

/* Errors name the file and line. */
NbClasses *nb_classes_load(const char *path, GError **error);

/* The same from decoded text; `path` only names it in errors. */
NbClasses *nb_classes_parse(const char *text, const char *path, GError **error);

/* These need the survey. Shares are of the labelled pixels, and the commonest is the background. */
guint nb_classes_commonest(const NbClasses *classes);
double nb_classes_share(const NbClasses *classes, guint label);
double nb_classes_background_share(const NbClasses *classes);

void nb_classes_free(NbClasses *classes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbClasses, nb_classes_free)

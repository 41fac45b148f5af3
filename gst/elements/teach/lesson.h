/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The examples that have been pointed at, as features: their frames need not be kept. */
#pragma once

#include "base/region.h"
#include "model/dataset.h"

typedef struct NbLessonExample {
    NbRegion region; /* Named by its class. Empty if only its features were saved. */
    NbRect listed;   /* As its row has it, before the region was fitted to its frame. */
    guint n_samples; /* 0 while it waits for its frame. */
    float *features; /* [sample][feature] */
    NbLooks *looks;  /* Of its frame; once saved, of all the lesson's. */
} NbLessonExample;

/* Not thread-safe. */
typedef struct NbLesson {
    NbRecipe recipe;
    GPtrArray *examples; /* Of NbLessonExample, oldest first. */
    char *rows_path;     /* The regions file that it came from, until an example comes or goes. */
    gboolean is_edited;  /* Rows were deleted or renamed there since the features were saved. */
} NbLesson;

/* What is asked of the recipe. 0 and NULL follow the saved features, or else the default. */
typedef struct NbLessonRecipe {
    guint tile_size;
    double scale;
    char *features, *network;
} NbLessonRecipe;

/* The samples that a lesson keeps, which bounds its memory and the time of a fit. */
#define NB_LESSON_BUDGET 8192

/* The frame of an example that waits for whichever comes next. */
#define NB_NEXT_FRAME G_MAXUINT64

/* Whether the example is on this input. NULL on either side matches any. An absolute `file` also
 * matches an example whose relative path is its tail. */
gboolean nb_example_is_on(const NbLessonExample *example, const char *file);

/* A path that ends in .nbf holds the features alone. Any other is a regions file, and the features
 * lie beside it, in the same path with .nbf added: a row that has none there, or has been moved,
 * waits for its frame.
 *
 * What is `asked` must agree with the saved features. A `path` that is NULL or does not exist gives
 * an empty lesson. */
NbLesson *nb_lesson_load(const char *path, const NbLessonRecipe *asked, GError **error);

/* Replaces each file whole. Rows that are as they were read stay, with their other columns. */
gboolean nb_lesson_save(const NbLesson *lesson, const char *path, GError **error);

NbLesson *nb_lesson_copy(const NbLesson *lesson);
void nb_lesson_free(NbLesson *lesson);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbLesson, nb_lesson_free)

/* Adds a copy of the region, to wait for its frame. Fails on a name that no class may have, and
 * past the limits of classes and regions. */
NbLessonExample *nb_lesson_add(NbLesson *lesson, const NbRegion *region, GError **error);

/* Removes the newest example; there must be one. */
void nb_lesson_remove_last(NbLesson *lesson);

/* The samples there would be if no example had more than `most_each`. */
gsize nb_lesson_count(const NbLesson *lesson, guint most_each);

/* Thins the largest examples until there are no more samples than `budget`, or one of each. */
void nb_lesson_thin(NbLesson *lesson, guint budget);

/* With classes sorted by name. Example i is the group groups[i], or i if `groups` is NULL. */
NbDataset *nb_lesson_to_dataset(const NbLesson *lesson, const guint32 *groups);

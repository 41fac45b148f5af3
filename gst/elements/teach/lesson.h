/* The examples that have been pointed at, as features: their frames need not be kept. */
#pragma once

#include "model/dataset.h"
#include "model/region.h"

typedef struct NbExample {
    NbRegion region; /* Named by its class. Empty if only its features were saved. */
    guint n_samples; /* 0 while it waits for its frame. */
    float *features; /* [sample][feature] */
} NbExample;

/* Not thread-safe. */
typedef struct NbLesson {
    NbRecipe recipe;
    GPtrArray *examples; /* Of NbExample, oldest first. */
} NbLesson;

/* The frame of an example that waits for whichever comes next. */
#define NB_NEXT_FRAME G_MAXUINT64

/* The recipe is for tiles, and has passed nb_recipe_check(). */
NbLesson *nb_lesson_new(const NbRecipe *recipe);
NbLesson *nb_lesson_copy(const NbLesson *lesson);
void nb_lesson_free(NbLesson *lesson);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbLesson, nb_lesson_free)

/* Adds a copy of the region, to wait for its frame. Fails on a name that no class may have, and
 * past the limits of classes and regions. */
NbExample *nb_lesson_add(NbLesson *lesson, const NbRegion *region, GError **error);

/* Thins the largest examples until all fit a fixed budget, which bounds memory and fitting time. */
void nb_lesson_thin(NbLesson *lesson);

/* With classes sorted by name. Example i is the group groups[i], or i if `groups` is NULL. */
NbDataset *nb_lesson_to_dataset(const NbLesson *lesson, const guint32 *groups);

/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* `eval` by parts: how well a model's anomaly tells bad pictures or regions from good ones. */
#pragma once

#include "engine/engine.h"
#include "tool/sources/manifest.h"

#include <json-glib/json-glib.h>

typedef enum NbOutcome {
    NB_OUTCOME_MISSED,
    NB_OUTCOME_FALSE_ALARM,
    NB_OUTCOME_CAUGHT,
    NB_N_OUTCOMES,
} NbOutcome;

/* A part as a page shows it. */
typedef struct NbExhibit {
    float anomaly;
    char *markup;
} NbExhibit;

typedef struct NbVerdicts {
    GArray *anomalies[2];               /* [bad]: ascending floats */
    double auroc, caught, false_alarms; /* Shares; NaN where there are no such parts. */
    GArray *exhibits[NB_N_OUTCOMES];    /* Those that went worst, first. */
} NbVerdicts;

/* Whether these sources can be judged by parts with this model. */
gboolean nb_verdicts_apply(const NbModel *model, const NbManifest *manifest);

/* `recipe` is the model's, perhaps with other levels or another tile size. */
NbVerdicts *nb_verdicts_new(const NbManifest *manifest, const NbRecipe *recipe, NbEngine *engine,
                            NbModel *model, gboolean exhibits, GError **error);
void nb_verdicts_free(NbVerdicts *verdicts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbVerdicts, nb_verdicts_free)

/* Both do nothing for NULL. The first adds to the open object. */
void nb_verdicts_add_json(const NbVerdicts *verdicts, JsonBuilder *builder);
void nb_verdicts_print(const NbVerdicts *verdicts);

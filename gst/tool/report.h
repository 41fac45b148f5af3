/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An evaluation as one web page that needs no other file. */
#pragma once

#include "learn/evaluate.h"
#include "tool/inspect/verdicts.h"
#include "tool/sources/examples.h"

/* Refuses, before the work, a path that cannot be written or that holds something other than a
 * page, such as a source that was taken for the option's value. */
gboolean nb_report_check_path(const char *path, GError **error);

/* `examples` has its origins. They and `evaluation`, or else `verdicts`, may be NULL. Replaces
 * `path` whole, or leaves it as it was. */
gboolean nb_report_write(const NbEvaluation *evaluation, const NbExamples *examples,
                         const NbVerdicts *verdicts, const NbModel *model, const char *path,
                         GError **error);

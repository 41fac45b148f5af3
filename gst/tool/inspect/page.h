/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the report of `eval` says of parts. */
#pragma once

#include "tool/inspect/verdicts.h"

/* The figures, the plot of the anomalies, and the exhibits. */
void nb_verdicts_append(GString *page, const NbVerdicts *verdicts);

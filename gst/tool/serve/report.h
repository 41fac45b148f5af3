/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the service says of itself. Each but the last adds members to an object that is open. */
#pragma once

#include "tool/serve/service.h"

#include <json-glib/json-glib.h>

/* Every camera and watch. */
void nb_report_service(JsonBuilder *json, const NbService *service);

/* A frame, and the NbSight that watches had of it. */
void nb_report_view(JsonBuilder *json, gint64 id, const NbFrame *frame, const GPtrArray *sights);

/* The examples, the moments to review, and how good the model is. */
void nb_report_course(JsonBuilder *json, const NbCourse *course);

/* The newest changes of one watch, or with NULL of all. */
void nb_report_history(JsonBuilder *json, const NbService *service, const NbWatcher *only);

/* In Prometheus's text format. */
GString *nb_report_metrics(const NbService *service);

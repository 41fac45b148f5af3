/* What to say when a property names a class that the model lacks, or a result that a frame lacks.
 */
#pragma once

#include "meta/result.h"

/* Whether the names are a lone "all" that is no class of the result, which may be NULL. */
gboolean nb_means_all_classes(char *const *names, const GstNbResult *result);

/* NULL if the result's model has all the names, of which "unknown" may be one. Otherwise a
 * sentence that names the first missing class and those that there are. `names` may be NULL. */
char *nb_find_missing_class(char *const *names, const GstNbResult *result);

/* Posts that sentence as a warning and sets `warned`, unless it is set already. Classes that
 * nbteach may yet teach are not missed. With `result` NULL, it warns if the frame has another. */
void nb_warn_of_missing_class(GstElement *element, char *const *names, GstBuffer *buffer,
                              const GstNbResult *result, gboolean *warned);

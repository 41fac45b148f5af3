/* Properties that name classes, and what to say when a model lacks one. */
#pragma once

#include "meta/result.h"

/* Splits at commas and trims each name; "\," is a comma within a name. NULL if there is none. */
GStrv nb_class_list_parse(const char *text);

/* What nb_class_list_parse() reads back. NULL for NULL. */
char *nb_class_list_join(char *const *names);

/* NULL if the result's model has all the names, of which "unknown" may be one. Otherwise a
 * sentence that names the first missing class and those that there are. `names` may be NULL. */
char *nb_class_list_find_missing(char *const *names, const GstNbResult *result);

/* Posts that sentence as a warning and sets `warned`, unless it is set already. Classes that
 * nbteach may yet teach are not missed. */
void nb_class_list_warn(GstElement *element, char *const *names, GstBuffer *buffer,
                        const GstNbResult *result, gboolean *warned);

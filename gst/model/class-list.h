/* Lists of class names as users type them. */
#pragma once

#include "kernels/api.h"

#include <glib.h>

/* Splits at commas and trims each name; "\," is a comma within a name. NULL if there is none. */
NB_API GStrv nb_class_list_parse(const char *text);

/* What nb_class_list_parse() reads back. NULL for NULL. */
NB_API char *nb_class_list_join(char *const *names);

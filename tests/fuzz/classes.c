/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Any bytes as a classes file. */
#include "tool/sources/classes.h"
#include "base/text.h"
#include "fuzz.h"
#include "model/names.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *text = nb_text_decode(data, size, &error);
    g_autoptr(NbClasses) classes = text ? nb_classes_parse(text, "fuzz", &error) : NULL;

    g_assert(!classes != !error);
    g_assert(!classes || nb_check_class_names(classes->names, NULL));
    for (guint i = 0; classes && i < classes->n_lines; i++)
        g_assert(classes->lines[i].label < classes->n_names ||
                 classes->lines[i].label == NB_UNLABELLED);
    return 0;
}

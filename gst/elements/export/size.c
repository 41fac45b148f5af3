/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How large a record can get, known before it is written. */
#include "elements/export/size.h"

#include "meta/layout.h"

#include <string.h>

/* The numbers and punctuation of a JSON object, and of a CSV row. */
#define OBJECT_BYTES 256
#define ROW_BYTES 96
#define LABEL_BYTES (sizeof "254")
#define SHARE_BYTES (sizeof "0.1234")

static guint64 count_bytes(const char *text)
{
    return text ? strlen(text) : 0;
}

/* The frame, and then its regions. */
static const NbPart *get_part(const GstNbResult *result, guint index)
{
    return index == 0 ? result->part : &result->regions[index - 1];
}

guint64 nb_export_json_size(const GstNbResult *result, GstNbDetail detail)
{
    const guint64 tile = detail == GST_NB_DETAIL_SUMMARY ? 0
                         : detail == GST_NB_DETAIL_TILES ? LABEL_BYTES
                                                         : LABEL_BYTES + SHARE_BYTES;
    guint64 coverage = 0;
    for (char **name = result->legend->quoted_names; *name; name++)
        coverage += strlen(*name) + 1 + SHARE_BYTES;

    guint64 bytes = 0;
    for (guint i = 0; i <= result->n_regions; i++) {
        const NbPart *part = get_part(result, i);
        bytes +=
            OBJECT_BYTES + count_bytes(part->name) + coverage + tile * part->columns * part->rows;
    }
    return bytes;
}

guint64 nb_export_csv_size(const GstNbResult *result, GstNbDetail detail, const char *source)
{
    const NbLegend *legend = result->legend;
    guint64 label = 0;
    for (char **name = legend->quoted_names; *name; name++)
        label = MAX(label, strlen(*name));
    const guint64 shared = ROW_BYTES + count_bytes(source) + label;

    guint64 bytes = 0;
    for (guint i = 0; i <= result->n_regions; i++) {
        const NbPart *part = get_part(result, i);
        const guint64 row = shared + count_bytes(part->name);
        bytes += detail == GST_NB_DETAIL_SUMMARY ? row + SHARE_BYTES * legend->n_classes
                                                 : row * part->columns * part->rows;
    }
    return bytes;
}

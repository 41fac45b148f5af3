/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which colour each tile gets, and what the colours stand for. */
#include "elements/overlay/colours.h"

#include "model/names.h"
#include "video/heat.h"
#include "video/palette.h"

/* From red to blue, which colour-blind eyes can order too. */
static const struct {
    float least;
    guint32 rgb;
    const char *name;
} confidences[] = {
    {0.99F, 0x2166e0, "over 0.99"}, {0.9F, 0x7cc7f0, "0.9 to 0.99"}, {0.7F, 0xffe94d, "0.7 to 0.9"},
    {0.5F, 0xff9324, "0.5 to 0.7"}, {0, 0xe8192c, "under 0.5"},
};

void nb_colours_clear(NbColourTable *colours)
{
    g_clear_pointer(&colours->palette_classes, g_strfreev);
    g_clear_pointer(&colours->palette_picks, g_strfreev);
}

void nb_colours_set_palette(NbColourTable *colours, const char *const *classes, char **picks,
                            gboolean grey)
{
    if (nb_class_lists_equal(colours->palette_classes, (char **)classes) &&
        nb_class_lists_equal(colours->palette_picks, picks))
        return;
    nb_colours_clear(colours);
    colours->palette_picks = g_strdupv(picks);
    colours->palette_classes = g_strdupv((char **)classes);

    guint n = g_strv_length(colours->palette_classes);

    nb_palette_fill(classes, n, picks, colours->palette);
    for (guint i = 0; i < n && grey; i++) {
        if (!nb_picks_find(picks, classes[i], &colours->palette[i]))
            colours->palette[i] = 0x010101 * (255 - 255 * i / MAX(n - 1, 1));
    }
}

static void add_entry(NbColourTable *colours, const char *name, guint32 rgb)
{
    NbColourEntry *entry = &colours->entries[colours->n_entries++];

    entry->name = name;
    entry->rgb = rgb;
    entry->share = 0;
    entry->listed = TRUE;
    entry->hollow = FALSE;
}

/* Unknown comes last. It is tinted only for those who name it, or give it a colour. */
static void list_classes(NbColourTable *colours, GstNbResult *result, const NbOverlayStyle *style)
{
    int n_classes = (int)gst_nb_result_get_n_classes(result);

    for (int i = 0; i <= n_classes; i++) {
        int label = i < n_classes ? i : GST_NB_LABEL_UNKNOWN;
        NbColourEntry *entry = &colours->entries[i];

        add_entry(colours, gst_nb_result_get_label_name(result, label),
                  colours->label_rgbs[1 + label]);
        entry->share = gst_nb_result_get_coverage(result, label);
        entry->hollow = label == GST_NB_LABEL_UNKNOWN && !style->classes &&
                        !nb_picks_find(style->picks, entry->name, &entry->rgb);
        entry->listed = colours->chosen[1 + label] && (!entry->hollow || entry->share > 0);
    }
}

static guint16 confidence_entry(float confidence)
{
    guint16 entry = 0;

    for (guint i = 0; i + 1 < G_N_ELEMENTS(confidences); i++)
        entry += confidence < confidences[i].least;
    return entry;
}

void nb_colours_look_up(const NbColourTable *colours, const GstNbResult *part, guint16 *entries)
{
    gsize n_tiles;
    const gint16 *labels = gst_nb_result_get_tile_labels(part, &n_tiles);
    const float *probabilities = gst_nb_result_get_tile_confidences(part, NULL);
    const guint8 *devices = gst_nb_result_get_tile_devices(part, NULL);
    const float *anomalies = gst_nb_result_get_tile_anomalies(part, NULL);

    for (gsize i = 0; i < n_tiles; i++) {
        guint entry;

        if (labels[i] == GST_NB_LABEL_SKIPPED || !colours->chosen[1 + labels[i]])
            entry = NB_NO_ENTRY;
        else if (colours->show == NB_SHOW_CLASSES)
            entry = labels[i] == GST_NB_LABEL_UNKNOWN ? colours->n_entries - 1 : (guint)labels[i];
        else if (colours->show == NB_SHOW_ANOMALY)
            entry = anomalies ? nb_heat_of(anomalies[i]) : NB_NO_ENTRY;
        else
            entry =
                colours->show == NB_SHOW_DEVICES ? devices[i] : confidence_entry(probabilities[i]);
        entries[i] =
            entry < colours->n_entries && !colours->entries[entry].hollow ? entry : NB_NO_ENTRY;
    }
}

static void count_shares(NbColourTable *colours, GstNbResult *result)
{
    gsize n_examined = 0, n_tiles;

    for (guint r = 0; r <= gst_nb_result_get_n_regions(result); r++) {
        g_autoptr(GstNbResult) part =
            r ? gst_nb_result_get_region(result, r - 1) : gst_nb_result_ref(result);
        const gint16 *labels = gst_nb_result_get_tile_labels(part, &n_tiles);
        g_autofree guint16 *entries = g_new0(guint16, n_tiles);

        nb_colours_look_up(colours, part, entries);
        for (gsize i = 0; i < n_tiles; i++) {
            n_examined += labels[i] != GST_NB_LABEL_SKIPPED;
            if (entries[i] != NB_NO_ENTRY)
                colours->entries[entries[i]].share++;
        }
    }
    for (guint i = 0; i < colours->n_entries; i++)
        colours->entries[i].share /= (double)MAX(n_examined, 1);
}

static void list_confidences(NbColourTable *colours, GstNbResult *result)
{
    for (guint i = 0; i < G_N_ELEMENTS(confidences); i++)
        add_entry(colours, confidences[i].name, confidences[i].rgb);
    count_shares(colours, result);
}

static void list_heats(NbColourTable *colours, GstNbResult *result)
{
    for (guint i = 0; i < NB_N_HEATS; i++)
        add_entry(colours, nb_heats[i].name, nb_heats[i].rgb);
    count_shares(colours, result);
}

static void list_devices(NbColourTable *colours, GstNbResult *result)
{
    const char *const *devices = gst_nb_result_get_devices(result);
    guint n_devices = MIN(g_strv_length((char **)devices), NB_MAX_CLASSES);
    guint32 rgbs[NB_MAX_CLASSES];

    nb_palette_fill(devices, n_devices, NULL, rgbs);
    for (guint i = 0; i < n_devices; i++)
        add_entry(colours, devices[i], rgbs[i]);
    count_shares(colours, result);
}

static void describe_labels(NbColourTable *colours, const GstNbResult *result,
                            const NbOverlayStyle *style)
{
    for (int label = GST_NB_LABEL_UNKNOWN; label < (int)gst_nb_result_get_n_classes(result);
         label++) {
        const char *name = gst_nb_result_get_label_name(result, label);
        int index = nb_class_index(colours->palette_classes, name);

        colours->chosen[1 + label] = !style->classes || nb_class_index(style->classes, name) >= 0;
        colours->label_rgbs[1 + label] = index < 0 ? NB_UNKNOWN_RGB : colours->palette[index];
    }
    nb_picks_find(style->picks, NB_UNKNOWN_NAME, &colours->label_rgbs[0]);
}

void nb_colours_fill(NbColourTable *colours, const NbCanvas *canvas, GstNbResult *result,
                     const NbOverlayStyle *style)
{
    colours->show = style->show;
    colours->n_entries = 0;
    describe_labels(colours, result, style);
    if (style->show == NB_SHOW_CLASSES)
        list_classes(colours, result, style);
    else if (style->show == NB_SHOW_CONFIDENCE)
        list_confidences(colours, result);
    else if (style->show == NB_SHOW_ANOMALY)
        list_heats(colours, result);
    else
        list_devices(colours, result);
    for (guint i = 0; i < colours->n_entries; i++) {
        NbColourEntry *entry = &colours->entries[i];
        const double opacity =
            style->opacity * (style->show == NB_SHOW_ANOMALY ? nb_heats[i].strength : 1);

        nb_canvas_mix(canvas, nb_argb(entry->rgb, MIN(opacity, 1)), &entry->fill);
        nb_canvas_mix(canvas, nb_argb(entry->rgb, MIN(2 * opacity, 1)), &entry->border);
    }
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Draws a heat map over a part, as SVG. All coordinates are whole, so no locale can change them. */
#include "tool/inspect/exhibit.h"

#include "tool/markup.h"
#include "tool/sources/encode.h"
#include "tool/table.h"
#include "video/heat.h"

#define PICTURE_SIDE 480
#define HEAT_OPACITY 0.4

static void append_heat(GString *markup, const NbShownPart *part)
{
    const NbPlace *place = part->place;
    const guint width = part->tile_size ? part->tile_size : (guint)place->rect.width;
    const guint height = part->tile_size ? part->tile_size : (guint)place->rect.height;

    for (guint heat = 0; heat < NB_N_HEATS; heat++) {
        g_string_append_printf(markup, "<path class=\"heat\" fill=\"#%06x\" opacity=\"%d%%\" d=\"",
                               nb_heats[heat].rgb,
                               (int)(100 * HEAT_OPACITY * nb_heats[heat].strength));
        for (guint i = 0; i < place->columns * place->rows; i++) {
            if (nb_heat_of(part->anomalies[i]) == heat)
                g_string_append_printf(markup, "M%u %uh%uv%uh-%uz", i % place->columns * width,
                                       i / place->columns * height, width, height, width);
        }
        g_string_append(markup, "\"/>");
    }
}

char *nb_part_markup(const NbShownPart *part)
{
    const NbRect rect = part->place->rect, marked = part->marked;
    const int step = nb_ceil_div(MAX(rect.width, rect.height), PICTURE_SIDE);
    g_autoptr(NbImage) image = nb_region_cut(&(NbRegion){.rect = rect}, part->picture);
    g_autofree char *uri = nb_still_to_data_uri(image, step, "jpeg");
    g_autofree char *name = g_utf8_make_valid(part->file->relative, -1);
    GString *markup = g_string_new(NULL);

    nb_page_append(markup,
                   "<figure class=\"part\"><svg role=\"img\" aria-label=\"%s\" viewBox=\"0 0 %d "
                   "%d\"><svg width=\"%d\" height=\"%d\">"
                   "<image width=\"100%%\" height=\"100%%\" preserveAspectRatio=\"none\" "
                   "href=\"%s\"/>",
                   name, rect.width, rect.height, rect.width, rect.height, uri);
    append_heat(markup, part);
    if (marked.width)
        nb_page_append(markup,
                       "<rect class=\"marked\" x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\"/>",
                       marked.x, marked.y, marked.width, marked.height);
    nb_page_append(markup, "</svg></svg><figcaption><b>%s</b> <small title=\"%s\">%s",
                   nb_format_number("%.2f", part->anomaly).text, part->file->name, name);
    if (part->file->kind != NB_MEDIA_STILL)
        nb_page_append(markup, ", frame %u", part->frame);
    if (rect.x || rect.y)
        nb_page_append(markup, " at %d,%d", rect.x, rect.y);
    return g_string_free(g_string_append(markup, "</small></figcaption></figure>\n"), FALSE);
}

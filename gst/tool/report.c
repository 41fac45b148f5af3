/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An evaluation as one web page. */
#include "tool/report.h"

#include "base/save.h"
#include "model/names.h"
#include "tool/inspect/page.h"
#include "tool/markup.h"
#include "tool/paths.h"
#include "tool/sources/encode.h"
#include "tool/sources/inputs.h"
#include "tool/table.h"

#include <math.h>
#include <string.h>

#define MAX_MISTAKES 48
#define THUMBNAIL_SIDE 128
/* Samples are read again in batches of about this many pixels. */
#define BATCH_PIXELS (32 << 20)

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<style>\n"
    "body { font: 15px/1.4 system-ui, sans-serif; color: #1c2126; background: #fff;\n"
    "  max-width: 72rem; margin: 2rem auto; padding: 0 1rem }\n"
    "h1 { overflow-wrap: anywhere }\n"
    "h2 { margin: 2rem 0 .2rem }\n"
    "p, dt, small { color: #59636e }\n"
    "dl, .mistakes { display: flex; flex-wrap: wrap; gap: 1rem }\n"
    "dl div { background: #f2f4f7; border-radius: 6px; padding: .6rem 1rem }\n"
    "dd { margin: 0; font-size: 1.6rem }\n"
    ".wide { overflow-x: auto }\n"
    "table { border-collapse: collapse; font-variant-numeric: tabular-nums }\n"
    "td, th { padding: .25rem .6rem; text-align: right; border-bottom: 1px solid #e3e6ea }\n"
    "th:first-child { text-align: left }\n"
    "th span { writing-mode: vertical-rl; transform: rotate(180deg) }\n"
    "thead th { vertical-align: bottom }\n"
    "figure { margin: 0; width: 160px; font-size: 13px; overflow-wrap: anywhere }\n"
    "img { display: block; width: 160px; height: 160px; object-fit: contain;\n"
    "  image-rendering: pixelated; background: #f2f4f7 }\n"
    "dd small { font-size: 1rem }\n"
    ".plot { width: 100%; font-size: 13px; text-anchor: middle }\n"
    ".part { width: 270px }\n"
    ".part > svg { display: block; width: 270px; height: 270px; background: #f2f4f7 }\n"
    ".part:hover :is(.heat, .marked) { display: none }\n"
    ".marked { fill: none; stroke: #00d5ff; stroke-width: 1.5; stroke-dasharray: 4 3;\n"
    "  vector-effect: non-scaling-stroke }\n"
    "</style>\n";

static void append_summary(GString *page, const NbEvaluation *e)
{
    static const char figure[] = "<div><dt>%s</dt><dd>%s</dd></div>\n";

    nb_page_append(page, "<dl>\n");
    nb_page_append(page, figure, "Accuracy", nb_format_share(e->accuracy).text);
    nb_page_append(page, figure, "Mean over classes", nb_format_share(e->mean_recall).text);
    nb_page_append(page, figure, "Calibration error",
                   nb_format_number("%.3f", e->calibration_error).text);
    nb_page_append(page, figure, "Untypical", nb_format_share(e->untypical).text);
    nb_page_append(page, figure, "Unknown", nb_format_share(e->unknown).text);
    nb_page_append(page, figure, "Samples", nb_format_number("%.0f", (double)e->n_samples).text);
    nb_page_append(page, "</dl>\n");
}

static void append_classes(GString *page, const NbEvaluation *e)
{
    nb_page_append(
        page, "<h2>Classes</h2>\n<p>Precision is how often the label is right where it is given; "
              "recall is how much of the class is found.</p>\n<div class=\"wide\"><table>\n"
              "<thead><tr><th>Class<th>Samples<th>Precision<th>Recall<th>True coverage"
              "<th>Predicted coverage</thead>\n");
    for (guint c = 0; c < e->n_classes; c++) {
        const NbClassFigures *f = &e->figures[c];

        nb_page_append(page, "<tr><th>%s<td>%" G_GUINT64_FORMAT "<td>%s<td>%s<td>%s<td>%s\n",
                       e->classes[c], f->n_samples, nb_format_share(f->precision).text,
                       nb_format_share(f->recall).text, nb_format_share(f->true_coverage).text,
                       nb_format_share(f->predicted_coverage).text);
    }
    nb_page_append(page, "</table></div>\n");
}

static void append_cell(GString *page, guint64 count, guint64 row_total, gboolean right)
{
    if (count == 0) {
        g_string_append(page, "<td>");
        return;
    }
    /* The root lets a few mistakes show. */
    const int opacity = (int)(70 * sqrt((double)count / (double)row_total));

    g_string_append_printf(page, "<td style=\"background:rgb(%s / %d%%)\">%" G_GUINT64_FORMAT,
                           right ? "60 140 230" : "240 110 30", opacity, count);
}

static void append_confusion(GString *page, const NbEvaluation *e)
{
    nb_page_append(page,
                   "<h2>Confusion</h2>\n<p>Each row is a true class, and each column a label that "
                   "the model gave.</p>\n<div class=\"wide\"><table>\n<thead><tr><th>");
    for (guint c = 0; c < e->n_classes + (e->unknown > 0); c++)
        nb_page_append(page, "<th><span>%s</span>",
                       c < e->n_classes ? e->classes[c] : NB_UNKNOWN_NAME);
    nb_page_append(page, "</thead>\n");
    for (guint row = 0; row < e->n_classes; row++) {
        const NbClassFigures *figures = &e->figures[row];

        nb_page_append(page, "<tr><th>%s", e->classes[row]);
        for (guint c = 0; c < e->n_classes; c++)
            append_cell(page, e->confusion[row * e->n_classes + c], figures->n_samples, c == row);
        if (e->unknown > 0)
            append_cell(page, figures->n_unknown, figures->n_samples, FALSE);
        nb_page_append(page, "\n");
    }
    nb_page_append(page, "</table></div>\n");
}

static void append_thumbnail(GString *page, NbImage *image, const char *description)
{
    const int side = MAX(image->picture.width, image->picture.height);
    g_autofree char *uri = nb_still_to_data_uri(image, MAX(side / THUMBNAIL_SIDE, 1), "png");

    nb_page_append(page, "<img alt=\"%s\" src=\"%s\">", description, uri);
}

static void append_mistake(GString *page, const NbEvaluation *e, const NbExamples *examples,
                           gsize sample, NbImage *image)
{
    const NbOrigin *origin = &examples->origins[sample];
    const NbMedia *file = examples->manifest->files->pdata[origin->file];
    g_autofree char *name = g_utf8_make_valid(file->relative, -1);

    nb_page_append(page, "<figure>");
    if (image)
        append_thumbnail(page, image, e->classes[e->truth[sample]]);
    nb_page_append(page,
                   "<figcaption><b>%s</b><br>taken for <b>%s</b>, %s<br><small title=\"%s\">%s",
                   e->classes[e->truth[sample]], e->classes[e->labels[sample]],
                   nb_format_share(e->confidence[sample]).text, file->name, name);
    if (file->kind != NB_MEDIA_STILL)
        nb_page_append(page, ", %s %u", origin->rect.width ? "frame" : "sample", origin->frame);
    if (origin->rect.x || origin->rect.y)
        nb_page_append(page, " at %d,%d", origin->rect.x, origin->rect.y);
    nb_page_append(page, "</small></figcaption></figure>\n");
}

static guint count_batch(const NbExamples *examples, const gsize *samples, guint n)
{
    gint64 pixels = 0;
    guint count = 0;

    for (; count < n && pixels < BATCH_PIXELS; count++) {
        const NbRect *rect = &examples->origins[samples[count]].rect;

        pixels += (gint64)rect->width * rect->height;
    }
    return count;
}

static void append_mistakes(GString *page, const NbEvaluation *e, const NbExamples *examples)
{
    gsize samples[MAX_MISTAKES];
    const guint n = nb_evaluation_worst(e, samples, MAX_MISTAKES);

    nb_page_append(page, "<h2>Worst mistakes</h2>\n<p>%s</p>\n<div class=\"mistakes\">\n",
                   n ? "The wrong labels that the model was surest of. Some may be wrong examples."
                     : "No sample was taken for another class.");
    for (guint done = 0; done < n;) {
        const guint count = count_batch(examples, samples + done, n - done);
        g_autoptr(GPtrArray) images = nb_examples_cut(examples, samples + done, count);

        for (guint i = 0; i < count; i++, done++)
            append_mistake(page, e, examples, samples[done], images->pdata[i]);
    }
    nb_page_append(page, "</div>\n");
}

gboolean nb_report_check_path(const char *path, GError **error)
{
    g_autoptr(GMappedFile) old =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_mapped_file_new(path, FALSE, NULL) : NULL;

    if (old && g_mapped_file_get_length(old) > 0 && *g_mapped_file_get_contents(old) != '<' &&
        !nb_path_has_extension(path, "|html|htm|"))
        return nb_fail(error, NB_ERROR_USAGE,
                       "--report would replace %s, which is not a web page; name a FILE.html",
                       path);
    return nb_save_check(path, error);
}

gboolean nb_report_write(const NbEvaluation *evaluation, const NbExamples *examples,
                         const NbVerdicts *verdicts, const NbModel *model, const char *path,
                         GError **error)
{
    g_autoptr(GString) page = g_string_new(head);
    const char *name = model->name ? model->name : "model";

    nb_page_append(page, "<title>%s: evaluation</title>\n<h1>%s</h1>\n", name, name);
    if (verdicts)
        nb_verdicts_append(page, verdicts);
    if (verdicts && evaluation)
        nb_page_append(page, "<h2>By samples</h2>\n");
    if (evaluation) {
        append_summary(page, evaluation);
        append_classes(page, evaluation);
        append_confusion(page, evaluation);
        append_mistakes(page, evaluation, examples);
    }
    nb_page_append(page, "</html>\n");
    return nb_save_bytes(path, page->str, page->len, error);
}

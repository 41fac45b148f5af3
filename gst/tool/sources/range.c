/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Surveys some of the deep images and videos of a manifest. */
#include "tool/sources/range.h"

#include "tool/print.h"
#include "tool/sources/still.h"
#include "tool/sources/video.h"

#define MAX_SURVEYED_FILES 200
#define MAX_SURVEYED_FRAMES 3000
/* A prime, so that the samples of a frame lie in no pattern. */
#define SAMPLES_A_FRAME 1021

static void survey_frame(const NbPicture *frame, NbSurvey *survey)
{
    nb_survey_begin(survey, "16-bit", G_MAXUINT16 + 1);
    for (gsize i = 0; i < SAMPLES_A_FRAME; i++) {
        const gsize at = i * frame->width * frame->height / SAMPLES_A_FRAME;
        const guint8 *sample =
            frame->planes[0] + at / frame->width * frame->strides[0] + at % frame->width * 2;

        nb_survey_add(survey, sample[0] | sample[1] << 8);
    }
}

/* Returns whether the video is deep. */
static gboolean survey_video(const char *path, NbSurvey *survey)
{
    g_autoptr(NbVideo) video = nb_video_open(path, NULL);
    const NbPicture *frame;
    guint n = 0;

    for (; video && n < MAX_SURVEYED_FRAMES && (frame = nb_video_next(video, NULL)) &&
           frame->format == NB_FORMAT_GRAY16_LE;
         n++)
        survey_frame(frame, survey);
    return n > 0;
}

/* The examples come from one kind of camera, so the first video speaks for all. */
static void survey_files(const NbManifest *manifest, const NbLevels *levels, NbSurvey *survey)
{
    const GArray *entries = manifest->entries;
    const guint n = MIN(entries->len, MAX_SURVEYED_FILES);
    gboolean videos_are_deep = TRUE;

    for (guint i = 0; i < n; i++) {
        const guint entry = (guint)((guint64)i * entries->len / n);
        const NbMedia *media =
            manifest->files->pdata[g_array_index(entries, NbManifestEntry, entry).file];

        if (media->kind == NB_MEDIA_STILL && nb_still_is_deep(media->location))
            nb_still_survey(media->location, levels, survey);
        else if (media->kind == NB_MEDIA_VIDEO && videos_are_deep &&
                 g_file_test(media->location, G_FILE_TEST_IS_REGULAR))
            videos_are_deep = survey_video(media->location, survey);
    }
}

void nb_find_range(const NbManifest *manifest, NbSourceOptions *options)
{
    NbLevels *levels = &options->recipe.levels;
    g_auto(NbSurvey) survey = {0};

    /* Files of numbers set the recipe. */
    if (!options->finds_range || !nb_manifest_is_all_pictures(manifest))
        return;
    options->finds_range = FALSE;
    survey_files(manifest, levels, &survey);
    if (!nb_survey_choose(&survey, levels))
        return;
    g_autofree char *text = nb_levels_range_text(levels);

    nb_message("the examples are %s, and are read with --range %s", survey.depth, text);
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows each zone's state, and writes a record when it ends. */
#include "tool/run/events.h"

#include "base/csv.h"
#include "meta/meta.h"
#include "meta/text.h"
#include "tool/options.h"
#include "video/clock.h"

#define CSV_HEADER "source,region,label,start,end,duration,utc,snapshot\n"

typedef struct Track {
    char *zone; /* NULL for the frame. */
    NbState state;
    GstNbResult *part; /* While a frame is being taken in. */

    /* The stretch that is open. */
    const char *label; /* Interned; NULL if not known. */
    GstClockTime start;
    char *snapshot;
} Track;

struct NbEvents {
    const NbEventOptions *options;
    NbRecords *records;
    NbPictures *pictures;
    gboolean csv, has_header;
    GError *failure; /* The first. */

    const char *source;
    gboolean live;
    GPtrArray *tracks;
    GHashTable *tracks_by_zone;
    NbFrameClock clock;
    GstClockTime end; /* Of the last frame. */
    gint64 epoch;     /* Of a live source: the microseconds since 1970 at which its time was 0. */
};

void nb_event_options_add(NbEventOptions *options, GOptionContext *context)
{
    const GOptionEntry entries[] = {
        {"class", 0, 0, G_OPTION_ARG_STRING, (gpointer)&options->class,
         "With --emit events, report when this class is present, not each change of label", "NAME"},
        {"above", 0, 0, G_OPTION_ARG_STRING, (gpointer)&options->typed.above,
         "The class is present where it covers more than this (default: 0)", "PART"},
        {"min-duration", 0, 0, G_OPTION_ARG_STRING, (gpointer)&options->typed.min_duration,
         "How long a state must last to become an event", "SECONDS"},
        {"hold", 0, 0, G_OPTION_ARG_STRING, (gpointer)&options->typed.hold,
         "How long a state must be gone before its event ends", "SECONDS"},
        {"snapshots", 0, 0, G_OPTION_ARG_FILENAME, (gpointer)&options->snapshots,
         "Write a picture of each event", "DIR"},
        G_OPTION_ENTRY_NULL,
    };

    nb_options_add(context, entries);
}

gboolean nb_event_options_check(NbEventOptions *options, const NbProperties *properties,
                                GError **error)
{
    options->wanted = nb_properties_emit_events(properties);
    if (!options->wanted && (options->class || options->typed.min_duration || options->typed.hold ||
                             options->snapshots))
        return nb_fail(error, NB_ERROR_USAGE,
                       "--class, --min-duration, --hold and --snapshots need --emit events");
    if (options->typed.above && !options->class)
        return nb_fail(error, NB_ERROR_USAGE, "--above needs --class");
    if (options->wanted && nb_properties_get(properties, "heartbeat"))
        return nb_fail(error, NB_ERROR_USAGE, "--heartbeat is for --emit changes");
    return nb_option_number("above", options->typed.above, 0, 1, &options->above, error) &&
           nb_option_number("min-duration", options->typed.min_duration, 0, NB_MAX_STATE_SECONDS,
                            &options->patience.min_duration, error) &&
           nb_option_number("hold", options->typed.hold, 0, NB_MAX_STATE_SECONDS,
                            &options->patience.hold, error);
}

static void free_track(gpointer data)
{
    Track *track = data;

    g_free(track->zone);
    g_free(track->snapshot);
    g_free(track);
}

NbEvents *nb_events_new(const NbRunSettings *settings, gboolean csv, NbRecords *records,
                        NbPictures *pictures)
{
    NbEvents *events = g_new(NbEvents, 1);

    *events = (NbEvents){&settings->events,
                         records,
                         pictures,
                         csv,
                         .tracks = g_ptr_array_new_with_free_func(free_track),
                         .tracks_by_zone = g_hash_table_new(g_str_hash, g_str_equal)};
    return events;
}

static void write_text(NbEvents *events, const char *text)
{
    if (!events->failure)
        nb_records_write(events->records, text, strlen(text), &events->failure);
}

/* Where there is nothing to say, a column is empty and a member is null. */
static void append_field(const NbEvents *events, GString *line, const char *name, const char *text,
                         gboolean is_number)
{
    if (!events->csv)
        g_string_append_printf(line, "\"%s\":", name);
    if (!text || is_number)
        g_string_append(line, text ? text : events->csv ? "" : "null");
    else
        (events->csv ? nb_csv_append_field : nb_text_append_quoted)(line, text);
    g_string_append_c(line, ',');
}

static void append_seconds(const NbEvents *events, GString *line, const char *name,
                           GstClockTime time)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];

    g_ascii_formatd(text, sizeof text, "%.15g", (double)GST_TIME_AS_USECONDS(time) / 1e6);
    append_field(events, line, name, GST_CLOCK_TIME_IS_VALID(time) ? text : NULL, TRUE);
}

static char *format_utc(gint64 time)
{
    g_autoptr(GDateTime) second = g_date_time_new_from_unix_utc(time / G_USEC_PER_SEC);
    g_autofree char *start = second ? g_date_time_format(second, "%FT%T") : NULL;

    return start ? g_strdup_printf("%s.%03dZ", start, (int)(time % G_USEC_PER_SEC / 1000)) : NULL;
}

/* A record with no `end` announces a start. With --class, only that class makes records. */
static void write_stretch(NbEvents *events, const Track *track, GstClockTime end)
{
    if (track->state.value == NB_STATE_ABSENT || (events->options->class && !track->label))
        return;
    g_autoptr(GString) line = g_string_new(events->csv ? "" : "{");
    g_autofree char *snapshot = track->snapshot ? g_filename_display_name(track->snapshot) : NULL;
    g_autofree char *utc =
        events->epoch ? format_utc(events->epoch + (gint64)GST_TIME_AS_USECONDS(track->start))
                      : NULL;

    end = MAX(end, track->start);
    append_field(events, line, "source", events->source, FALSE);
    append_field(events, line, "region", track->zone, FALSE);
    append_field(events, line, "label", track->label, FALSE);
    append_seconds(events, line, "start", track->start);
    append_seconds(events, line, "end", end);
    append_seconds(events, line, "duration",
                   GST_CLOCK_TIME_IS_VALID(end) ? end - track->start : end);
    if (utc || events->csv)
        append_field(events, line, "utc", utc, FALSE);
    if (snapshot || events->csv)
        append_field(events, line, "snapshot", snapshot, FALSE);
    g_string_append(g_string_truncate(line, line->len - 1), events->csv ? "\n" : "}\n");
    write_text(events, line->str);
}

/* Ends the open stretch, and opens that of `next`. Takes the snapshot's path. */
static void move_on(NbEvents *events, Track *track, const NbState *next, const char *label,
                    char *snapshot)
{
    write_stretch(events, track, next->last_end);
    g_free(track->snapshot);
    *track = (Track){track->zone, *next, NULL, label, next->start, snapshot};
    if (events->live)
        write_stretch(events, track, GST_CLOCK_TIME_NONE);
}

/* A state that was only being held ended when it was last seen. */
static void set_all(NbEvents *events, int value)
{
    for (guint i = 0; i < events->tracks->len; i++) {
        Track *track = events->tracks->pdata[i];
        const GstClockTime missed = track->label ? track->state.missed_since : GST_CLOCK_TIME_NONE;
        NbState next;

        nb_state_set(&next, value, MIN(missed, events->end));
        if (track->state.value != value)
            move_on(events, track, &next, NULL, NULL);
    }
}

void nb_events_begin(NbEvents *events, const char *source, gboolean live)
{
    set_all(events, NB_STATE_ABSENT);
    g_hash_table_remove_all(events->tracks_by_zone);
    g_ptr_array_set_size(events->tracks, 0);
    events->source = source;
    events->live = live;
    events->clock = (NbFrameClock){0};
}

void nb_events_lose(NbEvents *events)
{
    set_all(events, NB_STATE_NOT_KNOWN);
}

static Track *find_track(NbEvents *events, const char *zone, GstClockTime now)
{
    Track *track = g_hash_table_lookup(events->tracks_by_zone, zone ? zone : "");

    if (track)
        return track;
    track = g_new0(Track, 1);
    track->zone = g_strdup(zone);
    nb_state_set(&track->state, NB_STATE_ABSENT, now);
    g_ptr_array_add(events->tracks, track);
    g_hash_table_insert(events->tracks_by_zone, zone ? track->zone : "", track);
    return track;
}

/* In an unfamiliar frame the state is not known. The label "unknown" is the exception: it is the
 * right answer there. */
static int find_state(const NbEventOptions *options, const GstNbResult *part)
{
    const int label = options->class ? gst_nb_result_find_label(part, options->class)
                                     : gst_nb_result_get_label(part);

    if (gst_nb_result_is_unfamiliar(part) && label != GST_NB_LABEL_UNKNOWN)
        return NB_STATE_NOT_KNOWN;
    if (options->class && gst_nb_result_get_coverage(part, label) <= options->above)
        return NB_STATE_ABSENT;
    return label;
}

static double weigh(const char *class, const GstNbResult *part)
{
    return class ? gst_nb_result_get_coverage(part, gst_nb_result_find_label(part, class))
                 : gst_nb_result_get_confidence(part);
}

/* Takes the part. Zones that share a name count as one, and weigh() picks which is used. */
static void note_part(NbEvents *events, GstNbResult *part, GstClockTime now)
{
    Track *track = find_track(events, gst_nb_result_get_name(part), now);
    const char *class = events->options->class;

    if (track->part && weigh(class, track->part) >= weigh(class, part)) {
        gst_nb_result_unref(part);
        return;
    }
    g_clear_pointer(&track->part, gst_nb_result_unref);
    track->part = part;
}

static void follow(NbEvents *events, Track *track, GstCaps *caps, GstBuffer *buffer,
                   GstClockTime now)
{
    g_autoptr(GstNbResult) part = g_steal_pointer(&track->part);
    NbState next = track->state;
    char *snapshot = NULL;

    if (!nb_state_update(&next, &events->options->patience, find_state(events->options, part),
                         now)) {
        track->state = next;
        return;
    }
    const char *label = g_intern_string(gst_nb_result_get_label_name(part, next.value));

    if (events->options->snapshots && !events->failure && (label || !events->options->class))
        snapshot =
            nb_pictures_add_snapshot(events->pictures, caps, buffer, part, label, &events->failure);
    move_on(events, track, &next, label, snapshot);
}

/* An event that can never come must not look like a quiet scene. */
static gboolean check_class(const char *class, const GstNbResult *result, GError **error)
{
    if (!class || gst_nb_result_find_label(result, class) != GST_NB_LABEL_SKIPPED)
        return TRUE;
    g_autofree char *names = g_strjoinv(", ", (char **)gst_nb_result_get_classes(result));

    return nb_fail(error, NB_ERROR_USAGE,
                   "--class: the model has no \"%s\"; choose from %s and unknown", class, names);
}

static gboolean pass_failure_on(NbEvents *events, GError **error)
{
    if (events->failure)
        g_propagate_error(error, g_error_copy(events->failure));
    return !events->failure;
}

gboolean nb_events_add(NbEvents *events, GstCaps *caps, GstBuffer *buffer, GError **error)
{
    g_autoptr(GstNbResult) result = gst_buffer_get_nb_result(buffer, NULL);
    const GstClockTime duration = GST_BUFFER_DURATION(buffer);
    const GstClockTime now = nb_frame_clock_tick(&events->clock, GST_BUFFER_PTS(buffer), duration);
    const gint64 utc = gst_nb_result_get_utc(result);

    if (!check_class(events->options->class, result, error))
        return FALSE;
    /* So that a run with no event still replaces the last run's file. */
    if (!events->has_header)
        write_text(events, events->csv ? CSV_HEADER : "");
    events->has_header = TRUE;
    events->end = now + (GST_CLOCK_TIME_IS_VALID(duration) ? duration : 0);
    events->epoch = utc ? utc - (gint64)GST_TIME_AS_USECONDS(now) : 0;
    if (!gst_nb_result_has_regions(result))
        note_part(events, gst_nb_result_ref(result), now);
    for (guint i = 0; i < gst_nb_result_get_n_regions(result); i++)
        note_part(events, gst_nb_result_get_region(result, i), now);
    for (guint i = 0; i < events->tracks->len; i++) {
        Track *track = events->tracks->pdata[i];

        if (track->part)
            follow(events, track, caps, buffer, now);
    }
    return pass_failure_on(events, error);
}

gboolean nb_events_close(NbEvents *events, GError **error)
{
    set_all(events, NB_STATE_ABSENT);
    const gboolean written = pass_failure_on(events, error);

    g_clear_error(&events->failure);
    g_hash_table_unref(events->tracks_by_zone);
    g_ptr_array_unref(events->tracks);
    g_free(events);
    return written;
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads and edits nbclassify.conf. */
#include "tool/serve/conf.h"

#include "base/save.h"
#include "base/text.h"
#include "model/names.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define LONGEST_NAME 64
#define MAX_SECTIONS 1024
#define MAX_CORNERS 64
#define MIN_FPS 0.001
#define MAX_FPS 30
#define DEFAULT_FPS 2
#define DEFAULT_MIN_DURATION 1

const char *const nb_kind_names[] = {"state", "coverage", "anomaly", NULL};

static gpointer keep(NbConfig *config, gpointer memory)
{
    g_ptr_array_add(config->memory, memory);
    return memory;
}

gboolean nb_config_check_name(const char *name, GError **error)
{
    if (!*name || strlen(name) > LONGEST_NAME || !g_utf8_validate(name, -1, NULL))
        return nb_fail(error, NB_ERROR_INVALID, "a name needs 1 to %d bytes of UTF-8",
                       LONGEST_NAME);
    if (!g_regex_match_simple("^(?!\\s)[^][;\\p{Cc}\\x{fffe}\\x{ffff}]+(?<!\\s)\\z", name, 0, 0))
        return nb_fail(error, NB_ERROR_INVALID,
                       "a name cannot have brackets, semicolons, control characters or space at "
                       "its ends");
    if (*name == '"' || g_regex_match_simple("(^|\\s)#(\\s|$)", name, 0, 0))
        return nb_fail(error, NB_ERROR_INVALID,
                       "a name cannot begin with a quote, or have a # that stands alone");
    return TRUE;
}

static char *escape(const char *name, const char *special)
{
    GString *text = g_string_new(NULL);

    for (const char *c = name; *c; c++)
        g_string_append_printf(text, strchr(special, *c) ? "%%%02X" : "%c", *c);
    return g_string_free(text, FALSE);
}

char *nb_name_for_path(const char *name)
{
    return escape(name, *name == '.' ? "/%." : "/%");
}

char *nb_name_for_topic(const char *name)
{
    return escape(name, "/%+#");
}

/* Each of these reads a value, which is not empty and lasts as long as `config`, into a field. */
typedef gboolean ReadFunc(NbConfig *config, char *text, gpointer field, GError **error);

static gboolean read_text(NbConfig *config, char *text, gpointer field, GError **error)
{
    *(char **)field = text;
    return TRUE;
}

static gboolean read_name(NbConfig *config, char *text, gpointer field, GError **error)
{
    return nb_config_check_name(text, error) && read_text(config, text, field, error);
}

static gboolean read_matching(const char *pattern, const char *advice, char *text, gpointer field,
                              GError **error)
{
    *(char **)field = text;
    return g_regex_match_simple(pattern, text, 0, 0) ||
           nb_fail(error, NB_ERROR_INVALID, "%s", advice);
}

static gboolean read_hash(NbConfig *config, char *text, gpointer field, GError **error)
{
    return read_matching("^\\$\\w+\\$.+\\$.+", "it is not a hash; use --set-password", text, field,
                         error);
}

static gboolean read_broker(NbConfig *config, char *text, gpointer field, GError **error)
{
    return read_matching(
        "^mqtts?://(.*@)?([\\w.-]+|\\[[[:xdigit:]:.]+\\])(:\\d{1,5})?/?$",
        "write it as mqtt://HOST or mqtt://USER:PASSWORD@HOST:PORT; mqtts:// uses TLS", text, field,
        error);
}

/* A mistyped address would be taken for a path, and shown with its password. */
static gboolean read_uri(NbConfig *config, char *text, gpointer field, GError **error)
{
    return read_matching("^([[:alpha:]][\\w+.-]*://|(?!.*:/|[^/]*:.*@))",
                         "write it as rtsp://USER:PASSWORD@HOST/PATH, or give a file or a folder",
                         text, field, error);
}

static gboolean read_topic(NbConfig *config, char *text, gpointer field, GError **error)
{
    return read_matching("^[\\w.-]{1,64}(/[\\w.-]{1,64}){0,7}$",
                         "use letters, digits and dashes, with / between levels", text, field,
                         error);
}

static gboolean read_list(NbConfig *config, char *text, gpointer field, GError **error)
{
    GStrv items = keep(config, g_strsplit(text, ";", -1));
    guint n = 0;

    for (char **item = items; *item; item++) {
        if (*nb_text_strip(keep(config, *item)))
            items[n++] = *item;
    }
    items[n] = NULL;
    *(GStrv *)field = items;
    return TRUE;
}

gboolean nb_config_check_class(const char *name, GError **error)
{
    /* To Home Assistant "None" means not known, and in classes.json "-" means no class. */
    if (g_str_equal(name, "None") || g_str_equal(name, "-"))
        return nb_fail(error, NB_ERROR_INVALID, "a class cannot be called \"%s\"", name);
    return nb_config_check_name(name, error) && nb_check_class_name(name, error);
}

static gboolean read_classes(NbConfig *config, char *text, gpointer field, GError **error)
{
    read_list(config, text, field, error);
    GStrv classes = *(GStrv *)field;

    if (g_strv_length(classes) > NB_MAX_WATCH_CLASSES)
        return nb_fail(error, NB_ERROR_LIMIT, "there may be at most %d", NB_MAX_WATCH_CLASSES);
    for (char **name = classes; *name; name++) {
        if (!nb_config_check_class(*name, error))
            return FALSE;
    }
    return !*classes || nb_check_class_names(classes, error);
}

static gboolean read_number(char *text, double min, double max, double *number, GError **error)
{
    char *end;

    *number = g_ascii_strtod(g_strdelimit(text, ",", '.'), &end);
    return (!*end && *number >= min && *number <= max) ||
           nb_fail(error, NB_ERROR_INVALID, "\"%s\" is not a number from %g to %g", text, min, max);
}

static gboolean read_fps(NbConfig *config, char *text, gpointer field, GError **error)
{
    return read_number(text, MIN_FPS, MAX_FPS, field, error);
}

static gboolean read_seconds(NbConfig *config, char *text, gpointer field, GError **error)
{
    return read_number(text, 0, NB_MAX_STATE_SECONDS, field, error);
}

static gboolean read_kind(NbConfig *config, char *text, gpointer field, GError **error)
{
    const int kind =
        nb_class_index((char *const *)nb_kind_names, keep(config, g_ascii_strdown(text, -1)));

    *(NbKind *)field = MAX(kind, 0);
    return kind >= 0 ||
           nb_fail(error, NB_ERROR_INVALID, "\"%s\" is not state, coverage or anomaly", text);
}

static gboolean read_polygon(NbConfig *config, char *text, gpointer field, GError **error)
{
    g_auto(GStrv) words = g_regex_split_simple("\\s+", text, 0, 0);
    const guint n = g_strv_length(words);
    NbOutline *outline = field;

    if (n % 2 || n < 2 * 3 || n > 2 * MAX_CORNERS)
        return nb_fail(error, NB_ERROR_INVALID,
                       "it needs x and y for each of 3 to %d corners, with spaces between",
                       MAX_CORNERS);
    *outline = (NbOutline){n / 2, keep(config, g_new(NbPoint, n / 2))};
    for (guint i = 0; i < n; i++) {
        NbPoint *corner = &outline->corners[i / 2];

        if (!read_number(words[i], 0, 1, i % 2 ? &corner->y : &corner->x, error))
            return FALSE;
    }
    return TRUE;
}

static const struct {
    const char *section, *name;
    ReadFunc *read;
    gsize offset;
} keys[] = {
    {"server", "password", read_hash, offsetof(NbServerConfig, password)},
    {"server", "certificate", read_text, offsetof(NbServerConfig, certificate)},
    {"server", "key", read_text, offsetof(NbServerConfig, key)},
    {"server", "hosts", read_list, offsetof(NbServerConfig, hosts)},
    {"server", "folders", read_list, offsetof(NbServerConfig, folders)},
    {"mqtt", "url", read_broker, offsetof(NbMqttConfig, url)},
    {"mqtt", "ca-file", read_text, offsetof(NbMqttConfig, ca_file)},
    {"mqtt", "topic", read_topic, offsetof(NbMqttConfig, topic)},
    {"mqtt", "discovery", read_topic, offsetof(NbMqttConfig, discovery)},
    {"camera", "uri", read_uri, offsetof(NbCameraConfig, uri)},
    {"camera", "fps", read_fps, offsetof(NbCameraConfig, fps)},
    {"watch", "camera", read_name, offsetof(NbWatchConfig, camera)},
    {"watch", "kind", read_kind, offsetof(NbWatchConfig, kind)},
    {"watch", "polygon", read_polygon, offsetof(NbWatchConfig, polygon)},
    {"watch", "classes", read_classes, offsetof(NbWatchConfig, classes)},
    {"watch", "min-duration", read_seconds, offsetof(NbWatchConfig, patience.min_duration)},
    {"watch", "hold", read_seconds, offsetof(NbWatchConfig, patience.hold)},
    {"watch", "examples", read_name, offsetof(NbWatchConfig, examples)},
    {"watch", "model", read_text, offsetof(NbWatchConfig, model)},
};

/* GKeyFile gives no line numbers and would lose the user's layout, so the file is kept as lines. */
typedef struct Parser {
    NbConfig *config;
    guint line;          /* From 1; after a failure, the one at fault. */
    const char *type;    /* Of the open section; NULL before the first. */
    const char *section; /* Its type and name. */
    gpointer fields;
    GHashTable *lines; /* From "watch gate" and "watch gate]kind" to where they stand. */
} Parser;

static guint line_of(const Parser *parser, const char *section, const char *key)
{
    g_autofree char *id = g_strconcat(section, key ? "]" : NULL, key, NULL);

    return GPOINTER_TO_UINT(g_hash_table_lookup(parser->lines, id));
}

static gboolean note_line(Parser *parser, const char *key, GError **error)
{
    const guint first = line_of(parser, parser->section, key);

    g_hash_table_insert(parser->lines, g_strconcat(parser->section, key ? "]" : NULL, key, NULL),
                        GUINT_TO_POINTER(parser->line));
    return !first || nb_fail(error, NB_ERROR_INVALID, "%s is there already, in line %u",
                             key ? key : parser->section, first);
}

static gpointer add_section(NbConfig *config, GPtrArray *list, gconstpointer fields, gsize size)
{
    g_ptr_array_add(list, keep(config, g_memdup2(fields, size)));
    return list->pdata[list->len - 1];
}

/* `title` is what stands between the brackets. */
static gboolean open_section(Parser *parser, char *title, GError **error)
{
    NbConfig *config = parser->config;
    const gsize length = strcspn(title, " \t");
    const char *type = keep(config, g_ascii_strdown(title, (gssize)length));
    const char *name = nb_text_strip(title + length);
    const NbCameraConfig camera = {name, .fps = DEFAULT_FPS};
    const NbWatchConfig watch = {name, .examples = name,
                                 .patience.min_duration = DEFAULT_MIN_DURATION};

    if (g_str_equal(type, "server") && !*name)
        parser->fields = &config->server;
    else if (g_str_equal(type, "mqtt") && !*name)
        parser->fields = &config->mqtt;
    else if (g_str_equal(type, "camera") && *name)
        parser->fields = add_section(config, config->cameras, &camera, sizeof camera);
    else if (g_str_equal(type, "watch") && *name)
        parser->fields = add_section(config, config->watches, &watch, sizeof watch);
    else
        return nb_fail(error, NB_ERROR_INVALID,
                       "the sections are [server], [mqtt], [camera NAME] and [watch NAME]");
    if (config->cameras->len + config->watches->len > MAX_SECTIONS)
        return nb_fail(error, NB_ERROR_LIMIT, "there may be at most %d cameras and watches",
                       MAX_SECTIONS);
    parser->type = type;
    parser->section = keep(config, g_strconcat(type, *name ? " " : "", name, NULL));
    return (!*name || nb_config_check_name(name, error)) && note_line(parser, NULL, error);
}

static gboolean set_key(Parser *parser, const char *key, char *value, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);

    for (gsize i = 0; i < G_N_ELEMENTS(keys); i++) {
        if (!g_str_equal(keys[i].section, parser->type))
            continue;
        g_string_append_printf(known, "%s%s", known->len ? ", " : "", keys[i].name);
        if (g_ascii_strcasecmp(keys[i].name, key) != 0)
            continue;
        if (!note_line(parser, keys[i].name, error))
            return FALSE;
        if (!*value ||
            keys[i].read(parser->config, value, (char *)parser->fields + keys[i].offset, error))
            return TRUE;
        g_prefix_error(error, "%s: ", key);
        return FALSE;
    }
    return nb_fail(error, NB_ERROR_INVALID, "[%s] has no such key; it takes %s", parser->section,
                   known->str);
}

static char *unquote(char *value)
{
    const gsize length = strlen(value);

    if (length < 2 || *value != '"' || strchr(value + 1, '"') != value + length - 1)
        return value;
    value[length - 1] = '\0';
    return value + 1;
}

/* A # that stands alone begins a comment. Any other may be part of a name or a password. */
static gboolean parse_line(Parser *parser, const char *text, GError **error)
{
    g_auto(GStrv) parts = g_regex_split_simple("\\s#(\\s|$)", text, 0, 0);
    char *line = nb_text_strip(keep(parser->config, g_strdup(*parts ? *parts : "")));
    char *equals = strchr(line, '=');

    if (!*line || *line == '#' || *line == ';')
        return TRUE;
    if (*line == '[' && g_str_has_suffix(line, "]")) {
        line[strlen(line) - 1] = '\0';
        return open_section(parser, nb_text_strip(line + 1), error);
    }
    if (!equals || !parser->type)
        return nb_fail(error, NB_ERROR_INVALID, "expected a [section], and key=value below it");
    *equals = '\0';
    return set_key(parser, nb_text_strip(line), unquote(nb_text_strip(equals + 1)), error);
}

/* Points the parser at the key, or else at its section. */
static void blame(Parser *parser, const char *type, const char *name, const char *key)
{
    g_autofree char *section = g_strconcat(type, " ", name, NULL);

    parser->line = MAX(line_of(parser, section, key), line_of(parser, section, NULL));
}

static gboolean check_watch(Parser *parser, guint index, GError **error)
{
    const NbWatchConfig *watch = parser->config->watches->pdata[index];
    g_autofree char *camera = g_strconcat("camera ", watch->camera, NULL);

    blame(parser, "watch", watch->name, "camera");
    if (!watch->camera)
        return nb_fail(error, NB_ERROR_INVALID, "the watch %s needs a camera", watch->name);
    if (!line_of(parser, camera, NULL))
        return nb_fail(error, NB_ERROR_INVALID, "there is no [%s] for the watch %s", camera,
                       watch->name);
    blame(parser, "watch", watch->name, "examples");
    for (guint i = 0; i < index; i++) {
        const NbWatchConfig *other = parser->config->watches->pdata[i];

        if (g_str_equal(other->examples, watch->examples) &&
            (other->kind != watch->kind || g_strcmp0(other->model, watch->model) != 0))
            return nb_fail(error, NB_ERROR_INVALID,
                           "%s and %s share their examples, so they need the same kind and model",
                           other->name, watch->name);
    }
    return TRUE;
}

static gboolean parse(Parser *parser, const GPtrArray *lines, GError **error)
{
    NbConfig *config = parser->config = g_new0(NbConfig, 1);

    parser->lines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    config->mqtt = (NbMqttConfig){.topic = "nbclassify", .discovery = "homeassistant"};
    config->cameras = g_ptr_array_new();
    config->watches = g_ptr_array_new();
    config->memory = g_ptr_array_new_with_free_func(g_free);
    for (parser->line = 1; parser->line <= lines->len; parser->line++) {
        if (!parse_line(parser, lines->pdata[parser->line - 1], error))
            return FALSE;
    }
    for (guint i = 0; i < config->cameras->len; i++) {
        const NbCameraConfig *camera = config->cameras->pdata[i];

        blame(parser, "camera", camera->name, "uri");
        if (!camera->uri)
            return nb_fail(error, NB_ERROR_INVALID, "the camera %s needs a uri", camera->name);
    }
    for (guint i = 0; i < config->watches->len; i++) {
        if (!check_watch(parser, i, error))
            return FALSE;
    }
    return TRUE;
}

static void clear_parser(Parser *parser)
{
    g_clear_pointer(&parser->config, nb_config_free);
    g_clear_pointer(&parser->lines, g_hash_table_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Parser, clear_parser)

/* Returns the file's lines, or NULL. */
static GPtrArray *parse_file(Parser *parser, const char *path, GError **error)
{
    g_autofree char *text = nb_text_load(path, error);

    if (!text)
        return NULL;
    g_autofree char **split = g_strsplit(g_strchomp(text), "\n", -1);
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);

    for (char **line = split; *line; line++)
        g_ptr_array_add(lines, *line);
    if (parse(parser, lines, error))
        return g_steal_pointer(&lines);
    g_prefix_error(error, "%s:%u: ", path, parser->line);
    return NULL;
}

NbConfig *nb_config_load(const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, NB_CONFIG_FILE, NULL);
    g_auto(Parser) parser = {0};
    g_autoptr(GPtrArray) lines = parse_file(&parser, path, error);

    return lines ? g_steal_pointer(&parser.config) : NULL;
}

void nb_config_free(NbConfig *config)
{
    g_ptr_array_unref(config->cameras);
    g_ptr_array_unref(config->watches);
    g_ptr_array_unref(config->memory);
    g_free(config);
}

gboolean nb_config_create(const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, NB_CONFIG_FILE, NULL);
    const int fd = g_mkdir_with_parents(folder, 0777) == 0
                       ? open(path, O_RDONLY | O_CREAT | O_CLOEXEC, 0600)
                       : -1;

    return (fd >= 0 && close(fd) == 0) ||
           nb_fail(error, NB_ERROR_FAILED, "cannot open %s: %s", path, g_strerror(errno));
}

/* The line of the section's last key, or else of its title; 0 if there is no such section. */
static guint last_line(const Parser *parser, const char *section)
{
    guint last = line_of(parser, section, NULL);

    for (gsize i = 0; i < G_N_ELEMENTS(keys); i++)
        last = MAX(last, line_of(parser, section, keys[i].name));
    return last;
}

/* Leaves NULL in place of a line that goes, so that the others keep their numbers. */
static void edit_lines(GPtrArray *lines, const Parser *parser, const char *section,
                       GHashTable *values)
{
    const guint first = line_of(parser, section, NULL);
    guint last = last_line(parser, section);

    if (!values) {
        for (guint line = first; first && line <= last; line++)
            g_clear_pointer(&lines->pdata[line - 1], g_free);
        if (first > 1 && !*(char *)lines->pdata[first - 2])
            g_clear_pointer(&lines->pdata[first - 2], g_free);
        return;
    }
    if (!first) {
        if (lines->len > 0)
            g_ptr_array_add(lines, g_strdup(""));
        g_ptr_array_add(lines, g_strdup_printf("[%s]", section));
        last = lines->len;
    }
    for (gsize i = 0; i < G_N_ELEMENTS(keys); i++) {
        const char *value = g_hash_table_lookup(values, keys[i].name);
        const guint line = line_of(parser, section, keys[i].name);

        if (!value || !g_str_has_prefix(section, keys[i].section))
            continue;
        if (line)
            g_clear_pointer(&lines->pdata[line - 1], g_free);
        else
            g_ptr_array_insert(lines, (int)last++, NULL);
        if (*value)
            lines->pdata[(line ? line : last) - 1] = g_strconcat(keys[i].name, "=", value, NULL);
    }
}

gboolean nb_config_edit(const char *folder, const char *section, GHashTable *values, GError **error)
{
    g_autofree char *path = g_build_filename(folder, NB_CONFIG_FILE, NULL);
    g_auto(Parser) before = {0};
    g_auto(Parser) after = {0};
    g_autoptr(GPtrArray) lines = parse_file(&before, path, error);
    g_autoptr(GString) text = g_string_new(NULL);

    if (!lines)
        return FALSE;
    edit_lines(lines, &before, section, values);
    while (g_ptr_array_remove(lines, NULL))
        continue;
    for (guint i = 0; i < lines->len; i++) {
        const char *line = lines->pdata[i];

        if (!g_utf8_validate(line, -1, NULL) || g_regex_match_simple("[^\\P{Cc}\\t]", line, 0, 0))
            return nb_fail(error, NB_ERROR_INVALID, "a value must be one line of text");
        g_string_append_printf(text, "%s\n", line);
    }
    /* It may now hold a password. The new file inherits this. */
    (void)chmod(path, 0600);
    return parse(&after, lines, error) && nb_save_bytes(path, text->str, text->len, error);
}

static guint64 stamp_of(const char *path)
{
    struct stat status;

    if (stat(path, &status) != 0)
        return 0;
    return status.st_ctim.tv_sec * G_GUINT64_CONSTANT(1000000000) + status.st_ctim.tv_nsec +
           (status.st_ino << 20) + status.st_size;
}

void nb_file_watch_take(NbFileWatch *watch, const char *path)
{
    watch->taken = watch->last_seen = stamp_of(path);
}

gboolean nb_file_watch_poll(NbFileWatch *watch, const char *path)
{
    const guint64 before = watch->last_seen;

    watch->last_seen = stamp_of(path);
    return watch->last_seen == before && before != watch->taken;
}

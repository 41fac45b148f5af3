/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reading and writing the safetensors container. */
#include "model/safetensors.h"

#include "base/save.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LENGTH_BYTES 8
#define MAX_HEADER_BYTES (4 << 20)
/* The header, a tensor, its shape. */
#define MAX_HEADER_DEPTH 3
#define METADATA_KEY "__metadata__"
#define BLANK_CHECKSUM "0000000000000000000000000000000000000000000000000000000000000000"
#define CHECKSUM_DIGITS (sizeof(BLANK_CHECKSUM) - 1)

/* Arrays are copied as they lie. */
G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);

/* Widest first: written in this order, every tensor is aligned. */
static const struct {
    const char *name;
    guint size;
} dtypes[] = {
    [NB_DTYPE_U64] = {"U64", 8}, [NB_DTYPE_F32] = {"F32", 4}, [NB_DTYPE_U32] = {"U32", 4},
    [NB_DTYPE_I32] = {"I32", 4}, [NB_DTYPE_U8] = {"U8", 1},   [NB_DTYPE_I8] = {"I8", 1},
};

static guint64 tensor_length(const NbTensor *tensor)
{
    return tensor->shape[0] * (tensor->rank == 2 ? tensor->shape[1] : 1);
}

static guint64 tensor_size(const NbTensor *tensor)
{
    return tensor_length(tensor) * dtypes[tensor->dtype].size;
}

gpointer nb_tensor_data(const NbTensor *tensor)
{
    gpointer data;

    memcpy(&data, tensor->field, sizeof(data));
    return data;
}

gboolean nb_tensor_check(const NbTensor *tensor, GError **error)
{
    const float *values = nb_tensor_data(tensor);
    const guint64 length = tensor_length(tensor);

    if (!values)
        return tensor->optional || length == 0 ||
               nb_fail(error, NB_ERROR_INVALID, "\"%s\" is missing", tensor->name);
    for (guint64 i = 0; tensor->dtype == NB_DTYPE_F32 && i < length; i++) {
        if (!isfinite(values[i]))
            return nb_fail(error, NB_ERROR_INVALID, "\"%s\" has a number that is not finite",
                           tensor->name);
    }
    return TRUE;
}

/* Reading */

/* Looks at the first bytes only, of a file of `size` bytes. Returns 0 on failure. */
static gsize find_data_start(const guint8 *bytes, guint64 size, const char *noun, GError **error)
{
    guint64 length = 0;

    if (size > LENGTH_BYTES && bytes[LENGTH_BYTES] == '{')
        memcpy(&length, bytes, LENGTH_BYTES);
    if (size == 0)
        g_set_error(error, NB_ERROR, NB_ERROR_INVALID, "the file is empty, not a %s", noun);
    else if (length == 0 || length > MAX_HEADER_BYTES)
        g_set_error(error, NB_ERROR, NB_ERROR_INVALID, "not an nbclassify %s, or damaged", noun);
    else if (length > size - LENGTH_BYTES)
        g_set_error(error, NB_ERROR, NB_ERROR_INVALID, "the file is damaged: it is cut short");
    else
        return LENGTH_BYTES + length;
    return 0;
}

static gboolean read_from_start(int fd, guint8 *bytes, gsize size, GError **error)
{
    for (gsize done = 0; done < size;) {
        const ssize_t n = pread(fd, bytes + done, size - done, (off_t)done);

        if (n == 0)
            return nb_fail(error, NB_ERROR_INVALID, "the file was cut short while it was read");
        if (n < 0 && errno != EINTR)
            return nb_fail(error, NB_ERROR_FAILED, "%s", g_strerror(errno));
        done += MAX(n, 0);
    }
    return TRUE;
}

static gboolean read_open_file(int fd, const char *noun, guint64 max_size, GBytes **contents,
                               GError **error)
{
    guint8 start[LENGTH_BYTES + 1];
    struct stat info;

    if (fstat(fd, &info) != 0 || !S_ISREG(info.st_mode))
        return nb_fail(error, NB_ERROR_INVALID, "not a regular file, so not a %s", noun);
    const guint64 size = info.st_size;

    if (size > max_size)
        return nb_fail(error, NB_ERROR_LIMIT, "the file is past the limit of %u %s for a %s",
                       (guint)(max_size >> (max_size >> 30 ? 30 : 20)),
                       max_size >> 30 ? "GiB" : "MiB", noun);
    if (!read_from_start(fd, start, MIN(size, sizeof(start)), error) ||
        !find_data_start(start, size, noun, error))
        return FALSE;
    /* A copy, since a mapped file that someone truncates would kill the process. */
    g_autofree guint8 *bytes = size <= G_MAXSSIZE ? g_try_malloc(size) : NULL;

    if (!bytes)
        return nb_fail(error, NB_ERROR_FAILED, "there is not enough memory to read it");
    if (!read_from_start(fd, bytes, size, error))
        return FALSE;
    *contents = g_bytes_new_take(g_steal_pointer(&bytes), size);
    return TRUE;
}

GBytes *nb_safetensors_read(const char *path, const char *noun, guint64 max_size, GError **error)
{
    /* Without O_NONBLOCK, opening a pipe would wait for a writer. */
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    GBytes *contents = NULL;

    if (fd < 0) {
        g_set_error_literal(error, NB_ERROR, NB_ERROR_FAILED, g_strerror(errno));
        return NULL;
    }
    read_open_file(fd, noun, max_size, &contents, error);
    close(fd);
    return contents;
}

/* JSON-GLib recurses without bound, and knows comments and single quotes, behind which brackets
 * could hide. It also takes several values in a row, and leaks them. So only one shallow array or
 * object of JSON's own tokens reaches it. */
static gboolean is_shallow_json(const char *text, gsize length)
{
    gboolean in_string = FALSE, begun = FALSE;
    int depth = 0;

    for (gsize i = 0; i < length && depth >= 0 && depth <= MAX_HEADER_DEPTH; i++) {
        if (depth == 0 && !g_ascii_isspace(text[i])) {
            if (begun || (text[i] != '{' && text[i] != '['))
                return FALSE;
            begun = TRUE;
        }
        if (text[i] == '"')
            in_string = !in_string;
        else if (in_string)
            i += text[i] == '\\';
        else if (text[i] == '{' || text[i] == '[')
            depth++;
        else if (text[i] == '}' || text[i] == ']')
            depth--;
        else if (!g_ascii_isdigit(text[i]) && !strchr(",: \t\r\n", text[i]))
            return FALSE;
    }
    return depth == 0 && !in_string && g_utf8_validate_len(text, length, NULL);
}

JsonNode *nb_parse_shallow_json(const char *text, gsize length)
{
    g_autoptr(JsonParser) parser = json_parser_new();

    if (!is_shallow_json(text, length) ||
        !json_parser_load_from_data(parser, text, (gssize)length, NULL))
        return NULL;
    return json_parser_steal_root(parser);
}

static JsonNode *get_member(JsonObject *object, const char *name, GType type)
{
    JsonNode *node = object ? json_object_get_member(object, name) : NULL;

    return node && json_node_get_value_type(node) == type ? node : NULL;
}

static const char *get_string(JsonObject *object, const char *name)
{
    JsonNode *node = get_member(object, name, G_TYPE_STRING);

    return node ? json_node_get_string(node) : NULL;
}

static JsonObject *get_object(JsonObject *object, const char *name)
{
    JsonNode *node = get_member(object, name, JSON_TYPE_OBJECT);

    return node ? json_node_get_object(node) : NULL;
}

static gboolean get_integers(JsonObject *object, const char *name, guint count, guint64 *values)
{
    JsonNode *node = get_member(object, name, JSON_TYPE_ARRAY);

    if (!node || json_array_get_length(json_node_get_array(node)) != count)
        return FALSE;
    for (guint i = 0; i < count; i++) {
        JsonNode *element = json_array_get_element(json_node_get_array(node), i);

        if (json_node_get_value_type(element) != G_TYPE_INT64)
            return FALSE;
        values[i] = json_node_get_int(element);
    }
    return TRUE;
}

gboolean nb_safetensors_parse(NbSafetensors *file, const void *bytes, gsize size, const char *noun,
                              GError **error)
{
    file->bytes = bytes;
    file->size = size;
    file->data_start = find_data_start(bytes, size, noun, error);
    if (!file->data_start)
        return FALSE;
    file->root =
        nb_parse_shallow_json((const char *)bytes + LENGTH_BYTES, file->data_start - LENGTH_BYTES);
    if (!file->root || !JSON_NODE_HOLDS_OBJECT(file->root))
        return nb_fail(error, NB_ERROR_INVALID, "the file is damaged: its header cannot be read");
    file->metadata = get_object(json_node_get_object(file->root), METADATA_KEY);
    return TRUE;
}

void nb_safetensors_clear(NbSafetensors *file)
{
    g_clear_pointer(&file->root, json_node_unref);
}

const char *nb_safetensors_get(const NbSafetensors *file, const char *key)
{
    return get_string(file->metadata, key);
}

gboolean nb_safetensors_verify(const NbSafetensors *file, GError **error)
{
    const char *stated = nb_safetensors_get(file, "checksum");
    const guint8 *digits = stated && strlen(stated) == CHECKSUM_DIGITS
                               ? memmem(file->bytes, file->data_start, stated, CHECKSUM_DIGITS)
                               : NULL;

    if (!digits)
        return nb_fail(error, NB_ERROR_INVALID, "the file is damaged: it has no checksum");
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    const guint8 *rest = digits + CHECKSUM_DIGITS;

    g_checksum_update(checksum, file->bytes, digits - file->bytes);
    g_checksum_update(checksum, (const guint8 *)BLANK_CHECKSUM, CHECKSUM_DIGITS);
    g_checksum_update(checksum, rest, file->bytes + file->size - rest);
    if (strcmp(g_checksum_get_string(checksum), stated) != 0)
        return nb_fail(error, NB_ERROR_INVALID,
                       "the file is damaged or cut short: its checksum does not match");
    return TRUE;
}

static gboolean load_tensor(const NbSafetensors *file, const NbTensor *tensor, GError **error)
{
    JsonObject *entry = get_object(json_node_get_object(file->root), tensor->name);
    guint64 shape[2] = {0}, span[2] = {0};

    if (!entry)
        return tensor->optional || tensor_length(tensor) == 0 ||
               nb_fail(error, NB_ERROR_INVALID, "the tensor \"%s\" is missing", tensor->name);
    if (g_strcmp0(get_string(entry, "dtype"), dtypes[tensor->dtype].name) != 0 ||
        !get_integers(entry, "shape", tensor->rank, shape) ||
        memcmp(shape, tensor->shape, tensor->rank * sizeof(*shape)) != 0)
        return nb_fail(error, NB_ERROR_INVALID, "the tensor \"%s\" has the wrong type or shape",
                       tensor->name);
    if (!get_integers(entry, "data_offsets", 2, span) || span[0] > span[1] ||
        span[1] > file->size - file->data_start || span[1] - span[0] != tensor_size(tensor))
        return nb_fail(error, NB_ERROR_INVALID, "the tensor \"%s\" has wrong offsets",
                       tensor->name);
    if (span[0] == span[1])
        return TRUE;
    gpointer copy = g_try_malloc(span[1] - span[0]);

    if (!copy)
        return nb_fail(error, NB_ERROR_FAILED, "there is not enough memory to read it");
    memcpy(copy, file->bytes + file->data_start + span[0], span[1] - span[0]);
    memcpy(tensor->field, &copy, sizeof(copy));
    return TRUE;
}

gboolean nb_safetensors_load(const NbSafetensors *file, const NbTensor *tensors, guint n_tensors,
                             GError **error)
{
    for (guint i = 0; i < n_tensors; i++) {
        if (!load_tensor(file, &tensors[i], error))
            return FALSE;
    }
    return TRUE;
}

/* Writing */

/* The tensors that have data, in the order in which they are written. */
static GPtrArray *order_tensors(const NbTensor *tensors, guint n_tensors)
{
    GPtrArray *ordered = g_ptr_array_new();

    for (guint dtype = 0; dtype < G_N_ELEMENTS(dtypes); dtype++) {
        for (guint i = 0; i < n_tensors; i++) {
            if (tensors[i].dtype == dtype && nb_tensor_data(&tensors[i]) &&
                tensor_length(&tensors[i]) > 0)
                g_ptr_array_add(ordered, (gpointer)&tensors[i]);
        }
    }
    return ordered;
}

/* With its length in front, and padded to align the data. */
static GString *make_header(JsonObject *metadata, const GPtrArray *tensors, guint64 *data_size)
{
    g_autoptr(JsonNode) node = json_node_init_object(json_node_alloc(), metadata);
    g_autofree char *json = json_to_string(node, FALSE);
    GString *header = g_string_set_size(g_string_new(NULL), LENGTH_BYTES);
    guint64 end = 0;

    g_string_append_printf(header, "{\"" METADATA_KEY "\":%s", json);
    for (guint i = 0; i < tensors->len; i++) {
        const NbTensor *tensor = tensors->pdata[i];

        g_string_append_printf(header, ",\"%s\":{\"dtype\":\"%s\",\"shape\":[", tensor->name,
                               dtypes[tensor->dtype].name);
        for (guint axis = 0; axis < tensor->rank; axis++)
            g_string_append_printf(header, "%s%" G_GUINT64_FORMAT, axis ? "," : "",
                                   tensor->shape[axis]);
        g_string_append_printf(header,
                               "],\"data_offsets\":[%" G_GUINT64_FORMAT ",%" G_GUINT64_FORMAT "]}",
                               end, end + tensor_size(tensor));
        end += tensor_size(tensor);
    }
    g_string_append_c(header, '}');
    while (header->len % sizeof(guint64) != 0)
        g_string_append_c(header, ' ');
    const guint64 length = header->len - LENGTH_BYTES;

    memcpy(header->str, &length, LENGTH_BYTES);
    *data_size = end;
    return header;
}

static void fill_in_checksum(GString *header, const GPtrArray *tensors)
{
    /* With its key, since a class could have the same name as the blank digits. */
    static const char blank[] = "\"checksum\":\"" BLANK_CHECKSUM;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    char *found = memmem(header->str, header->len, blank, strlen(blank));

    g_checksum_update(checksum, (const guint8 *)header->str, (gssize)header->len);
    for (guint i = 0; i < tensors->len; i++)
        g_checksum_update(checksum, nb_tensor_data(tensors->pdata[i]),
                          (gssize)tensor_size(tensors->pdata[i]));
    memcpy(found + strlen(blank) - CHECKSUM_DIGITS, g_checksum_get_string(checksum),
           CHECKSUM_DIGITS);
}

gboolean nb_safetensors_save(const char *path, JsonObject *metadata, const NbTensor *tensors,
                             guint n_tensors, guint64 max_size, GError **error)
{
    g_autoptr(GPtrArray) ordered = order_tensors(tensors, n_tensors);
    guint64 data_size;

    json_object_set_string_member(metadata, "checksum", BLANK_CHECKSUM);
    g_autoptr(GString) header = make_header(metadata, ordered, &data_size);
    const guint64 size = header->len + data_size;

    if (size > max_size)
        return nb_fail(error, NB_ERROR_LIMIT, "%s would be past the limit of %u GiB", path,
                       (guint)(max_size >> 30));
    g_autoptr(NbSaver) saver = nb_saver_new(path, error);

    if (!saver)
        return FALSE;
    fill_in_checksum(header, ordered);
    nb_saver_write(saver, header->str, header->len);
    for (guint i = 0; i < ordered->len; i++)
        nb_saver_write(saver, nb_tensor_data(ordered->pdata[i]), tensor_size(ordered->pdata[i]));
    return nb_saver_finish(saver, error);
}

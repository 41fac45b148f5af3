/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Models and datasets as files: what is kept, what is refused, and what a failed save leaves. */
#include "base/save.h"
#include "model/dataset.h"
#include "model/model.h"
#include "tamper.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <math.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define COPY(type, ...) g_memdup2((type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))
#define AWKWARD_NAME "\"checksum\":\"草\\ [x]"

static NbModel *make_model(NbClassifier classifier)
{
    NbModel *model = nb_model_new();

    model->recipe =
        (NbRecipe){.tile_size = 16, .block_columns = 1, .block_rows = 1, .sets = 1U << NB_SET_MEAN};
    model->n_classes = 2;
    model->classes = g_strdupv((char *[]){"road", AWKWARD_NAME, NULL});
    model->class_samples = COPY(guint64, 7, 5000000000);
    model->n_features = 3;
    model->n_axes = 2;
    model->offset = COPY(float, 1, 2, 3);
    model->scale = COPY(float, 4, 5, 6);
    model->matrix = COPY(float, 1, 2, 3, 0, 5, 6);
    model->mixture = (NbMixture){3,
                                 1,
                                 COPY(guint32, 1, 2),
                                 COPY(float, -1, 0, 1),
                                 COPY(float, 1, 2, 3),
                                 COPY(float, -3, -2, -1)};
    model->sharpness = 0.1F;
    model->n_bounds = 2;
    model->novelty_levels = COPY(float, 0.001F, 0.1F);
    model->novelty_bounds = COPY(float, 30, 10, 8, 4);
    model->classifier = classifier;
    if (classifier == NB_CLASSIFIER_RBF)
        model->rbf = (NbRbf){NB_RBF_VOTES,
                             2,
                             1.0F / 3,
                             8,
                             COPY(float, 1, 2, 3, 4),
                             COPY(float, 1, -1),
                             COPY(float, 0.5F),
                             COPY(guint32, 1, 1),
                             COPY(float, 2),
                             COPY(float, 0),
                             COPY(guint32, 1, 0)};
    return model;
}

static NbDataset *make_dataset(const char *first, const char *second)
{
    NbDataset *dataset = nb_dataset_new(&(NbRecipe){.from_zero = TRUE}, 2);

    nb_dataset_append(dataset, (float[]){1, 2}, nb_dataset_add_class(dataset, first, NULL), 0,
                      FALSE);
    nb_dataset_append(dataset, (float[]){3, 4}, nb_dataset_add_class(dataset, second, NULL), 4,
                      TRUE);
    return dataset;
}

static GString *read_file(const char *path)
{
    g_autofree char *contents = NULL;
    gsize size;

    g_assert_true(g_file_get_contents(path, &contents, &size, NULL));
    return g_string_new_len(contents, (gssize)size);
}

static GString *save_model(NbClassifier classifier, const char *path)
{
    g_autoptr(NbModel) model = make_model(classifier);

    g_assert_true(nb_model_save(model, path, NULL));
    return read_file(path);
}

static void assert_refused(const char *path, const char *pattern)
{
    g_autoptr(GError) error = NULL;

    g_assert_null(nb_model_load(path, &error));
    g_assert_cmpint(error->code, !=, NB_ERROR_USAGE);
    if (!g_pattern_match_simple(pattern, error->message))
        g_error("\"%s\" does not match \"%s\"", error->message, pattern);
}

static void test_model_survives_saving(void)
{
    g_autoptr(GString) first = save_model(NB_CLASSIFIER_RBF, "yard.v2.nbm");
    g_autoptr(NbModel) model = nb_model_load("yard.v2.nbm", NULL);

    g_assert_cmpstr(model->name, ==, "yard.v2");
    g_assert_cmpstr(model->classes[1], ==, AWKWARD_NAME);
    g_assert_cmpuint(model->recipe.tile_size, ==, 16);
    g_assert_cmpuint(model->class_samples[1], ==, 5000000000);
    g_assert_cmpfloat(model->rbf.gamma, ==, 1.0F / 3);
    g_assert_cmpfloat(model->sharpness, ==, 0.1F);
    g_assert_cmpfloat(model->matrix[5], ==, 6);
    g_assert_cmpuint(model->rbf.ranks[0], ==, 1);
    g_assert_null(model->class_bias);
    g_assert_true(nb_model_save(model, "again.nbm", NULL));
    g_autoptr(GString) second = read_file("again.nbm");

    g_assert_cmpmem(first->str, first->len, second->str, second->len);
}

static void test_only_levels_need_version_2(void)
{
    g_autoptr(GString) plain = save_model(NB_CLASSIFIER_BAYES, "m.nbm");
    g_autoptr(NbModel) model = make_model(NB_CLASSIFIER_BAYES);

    g_assert_nonnull(memmem(plain->str, plain->len, "\"version\":\"1\"", 13));
    model->recipe.levels = (NbLevels){-0.1, 3000, {4, 3, 2}};
    g_assert_true(nb_model_save(model, "deep.nbm", NULL));
    g_autoptr(GString) deep = read_file("deep.nbm");
    g_autoptr(NbModel) again = nb_model_load("deep.nbm", NULL);

    g_assert_nonnull(memmem(deep->str, deep->len, "\"version\":\"2\"", 13));
    g_assert_cmpfloat(again->recipe.levels.low, ==, -0.1);
    g_assert_cmpfloat(again->recipe.levels.high, ==, 3000);
    g_assert_cmpuint(again->recipe.levels.bands[2], ==, 2);
}

static void test_any_damage_is_refused(void)
{
    g_autoptr(GString) file = save_model(NB_CLASSIFIER_BAYES, "m.nbm");

    for (gsize i = 0; i < file->len; i++) {
        const char original = file->str[i];

        g_assert_null(nb_model_parse(file->str, i, NULL));
        file->str[i] = (char)(original ^ 1 << i % 8);
        g_assert_null(nb_model_parse(file->str, file->len, NULL));
        file->str[i] = original;
    }
    g_assert_null(nb_model_parse(file->str, file->len + 1, NULL));
    g_autoptr(NbModel) whole = nb_model_parse(file->str, file->len, NULL);

    g_assert_nonnull(whole);
}

static void test_wrong_contents_are_named(void)
{
    static const char *const edits[][3] = {
        {"\"version\":\"1", "\"version\":\"7", "m.nbm: *version 7*newer*"},
        {"\"mean\"", "\"meen\"", "*no feature set \"meen\"*"},
        {"\"1x1\"", "\"2x1\"", "*3 features*recipe gives 6*"},
        {"\"bayes\"", "\"trees\"", "*classifier \"trees\"*"},
        {"\"n_gaussians\":\"3", "\"n_gaussians\":\"4", "*mixture.means*shape*"},
        {"\"offset\"", "\"offzet\"", "*offset and scale*"},
        {"[0,16]", "[0,17]", "*class_samples*offsets*"},
        {"\"dtype\":\"U64\"", "\"dt\":[[[[]]]]", "*header cannot be read*"},
        {"[\\\"road\\\"", "32[\\\"ro\\\"", "*\"classes\" is missing or wrong*"},
        {"[\\\"road\\\"", "[][\\\"ro\\\"", "*\"classes\" is missing or wrong*"},
    };

    for (guint i = 0; i < G_N_ELEMENTS(edits); i++) {
        g_autoptr(GString) file = save_model(NB_CLASSIFIER_BAYES, "m.nbm");
        const gsize length = strlen(edits[i][0]);

        memcpy(memmem(file->str, file->len, edits[i][0], length), edits[i][1], length);
        reseal((guint8 *)file->str, file->len);
        g_assert_true(nb_save_bytes("m.nbm", file->str, file->len, NULL));
        assert_refused("m.nbm", edits[i][2]);
    }
}

static void test_other_files_are_named(void)
{
    g_autoptr(NbDataset) dataset = make_dataset("a", "b");

    g_assert_true(nb_dataset_save(dataset, "d.nbf", NULL));
    assert_refused("d.nbf", "d.nbf: this is a feature file, not a model");
    assert_refused("gone.nbm", "gone.nbm: No such file*");
    assert_refused("gone", "gone: *no shipped model*");
    g_assert_cmpint(mkfifo("pipe.nbm", 0600), ==, 0);
    assert_refused("pipe.nbm", "*not a regular file*");
    g_assert_true(nb_save_bytes("huge.nbm", "", 0, NULL));
    assert_refused("huge.nbm", "*empty*");
    g_assert_cmpint(truncate("huge.nbm", (off_t)NB_MAX_MODEL_BYTES + 1), ==, 0);
    assert_refused("huge.nbm", "*limit of 2 GiB*");
}

static void test_invalid_model_is_not_saved(void)
{
    g_autoptr(NbModel) model = make_model(NB_CLASSIFIER_BAYES);

    model->mixture.means[2] = NAN;
    g_assert_false(nb_model_save(model, "nan.nbm", NULL));
    model->mixture.means[2] = 0;
    model->mixture.counts[0] = 2;
    g_assert_false(nb_model_save(model, "nan.nbm", NULL));
    g_assert_false(g_file_test("nan.nbm", G_FILE_TEST_EXISTS));
}

static void test_unchanged_file_is_shared(void)
{
    g_string_free(save_model(NB_CLASSIFIER_BAYES, "m.nbm"), TRUE);
    g_autoptr(NbModel) first = nb_model_load("m.nbm", NULL);
    g_autoptr(NbModel) second = nb_model_load("./m.nbm", NULL);

    g_assert_true(first == second);
    g_string_free(save_model(NB_CLASSIFIER_RBF, "m.nbm"), TRUE);
    g_autoptr(NbModel) third = nb_model_load("m.nbm", NULL);

    g_assert_cmpint(first->classifier, ==, NB_CLASSIFIER_BAYES);
    g_assert_cmpint(third->classifier, ==, NB_CLASSIFIER_RBF);
}

static void test_bounds_follow_the_logarithm(void)
{
    static const float cases[][2] = {{1e-4F, 40}, {0.001F, 30}, {0.01F, 20}, {0.1F, 10}, {1, 10}};
    g_autoptr(NbModel) model = make_model(NB_CLASSIFIER_BAYES);
    float bounds[2];

    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        nb_model_novelty_bounds(model, cases[i][0], bounds);
        g_assert_cmpfloat_with_epsilon(bounds[0], cases[i][1], 1e-4);
    }
    nb_model_novelty_bounds(model, 0, bounds);
    g_assert_true(isinf(bounds[1]));
}

static void test_refused_join_names_the_scales(void)
{
    NbRecipe recipe = NB_RECIPE_DEFAULT;
    g_autoptr(GError) error = NULL;

    g_assert_true(nb_recipe_parse_sets(&recipe, "net", NULL));
    g_autoptr(NbDataset) first = nb_dataset_new(&recipe, nb_recipe_n_features(&recipe));

    recipe.scale = 0.5F;
    g_autoptr(NbDataset) second = nb_dataset_new(&recipe, first->n_features);

    g_assert_false(nb_dataset_join(first, second, &error));
    g_assert_true(g_pattern_match_simple("*--scale 1 *--scale 0.5 *", error->message));
}

static void test_datasets_join_by_name(void)
{
    g_autoptr(NbDataset) first = make_dataset("sky", "grass");
    g_autoptr(NbDataset) second = make_dataset("grass", "road");
    g_autoptr(NbDataset) pictures = nb_dataset_new(&NB_RECIPE_DEFAULT, 2);

    g_assert_true(nb_dataset_join(first, second, NULL));
    g_assert_false(nb_dataset_join(first, pictures, NULL));
    nb_dataset_sort_classes(first);
    g_assert_true(nb_dataset_save(first, "d.nbf", NULL));
    g_autoptr(NbDataset) loaded = nb_dataset_load("d.nbf", NULL);

    g_assert_cmpstrv(loaded->classes, ((const char *[]){"grass", "road", "sky", NULL}));
    g_assert_cmpmem(loaded->labels, loaded->n_samples, ((guint8[]){2, 0, 0, 1}), 4);
    g_assert_cmpmem(loaded->groups, 16, ((guint32[]){0, 4, 5, 9}), 16);
    g_assert_cmpmem(loaded->augmented, 4, ((guint8[]){0, 1, 0, 1}), 4);
    g_assert_cmpmem(loaded->features, 32, ((float[]){1, 2, 3, 4, 1, 2, 3, 4}), 32);
    g_assert_true(loaded->recipe.from_zero);
}

static void test_narrower_dataset_is_padded_unless_in_doubt(void)
{
    g_autoptr(NbDataset) dataset = make_dataset("a", "b");
    g_autoptr(NbDataset) wider = nb_dataset_new(NULL, 3);

    nb_dataset_append(wider, (float[]){5, 6, 7}, nb_dataset_add_class(wider, "a", NULL), 0, FALSE);
    g_assert_false(nb_dataset_join(dataset, wider, NULL));
    wider->recipe.from_zero = TRUE;
    g_assert_true(nb_dataset_join(dataset, wider, NULL));
    g_assert_cmpmem(dataset->features, 36, ((float[]){1, 2, 0, 3, 4, 0, 5, 6, 7}), 36);
}

static void test_class_names_and_their_limit(void)
{
    static const char *const refused[] = {"", "unknown", "two\nlines", "caf\xe9"};
    g_autoptr(NbDataset) dataset = nb_dataset_new(NULL, 1);

    for (guint i = 0; i < G_N_ELEMENTS(refused); i++)
        g_assert_cmpint(nb_dataset_add_class(dataset, refused[i], NULL), ==, -1);
    for (int i = 0; i <= 255; i++) {
        g_autofree char *name = g_strdup_printf("%d", i);

        g_assert_cmpint(nb_dataset_add_class(dataset, name, NULL), ==, i < 255 ? i : -1);
    }
}

static void test_failed_save_keeps_the_old_file(void)
{
    g_autoptr(NbModel) model = make_model(NB_CLASSIFIER_BAYES);
    g_autoptr(GError) error = NULL;
    struct rlimit usual;

    g_assert_cmpint(g_mkdir("full", 0700), ==, 0);
    g_assert_true(nb_save_bytes("full/m.nbm", "old", 3, NULL));
    g_assert_true(signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    getrlimit(RLIMIT_FSIZE, &usual);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, usual.rlim_max});
    const gboolean saved = nb_model_save(model, "full/m.nbm", &error);

    setrlimit(RLIMIT_FSIZE, &usual);
    g_assert_false(saved);
    g_assert_cmpstr(error->message, ==, "cannot write full/m.nbm: File too large");
    g_autoptr(GString) left = read_file("full/m.nbm");

    g_assert_cmpstr(left->str, ==, "old");
    g_assert_cmpint(g_remove("full/m.nbm"), ==, 0);
    g_assert_cmpint(g_rmdir("full"), ==, 0);
}

static void kill_self(int number)
{
    (void)raise(SIGKILL);
}

static void save_until_killed(const NbModel *model, const char *path, gsize n_bytes)
{
    const pid_t child = fork();
    int status = 0;

    if (child == 0) {
        (void)signal(SIGXFSZ, kill_self);
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){n_bytes, n_bytes});
        _exit(nb_model_save(model, path, NULL));
    }
    g_assert_cmpint(waitpid(child, &status, 0), ==, child);
    g_assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
}

static void test_killed_save_keeps_the_old_file(void)
{
    g_autoptr(NbModel) model = make_model(NB_CLASSIFIER_RBF);
    g_autoptr(GString) whole = save_model(NB_CLASSIFIER_RBF, "m.nbm");
    g_autoptr(GString) old = save_model(NB_CLASSIFIER_BAYES, "m.nbm");

    for (gsize part = 0; part <= 16; part++) {
        save_until_killed(model, "m.nbm", (whole->len - 1) * part / 16);
        g_autoptr(GString) left = read_file("m.nbm");

        g_assert_cmpmem(left->str, left->len, old->str, old->len);
    }
}

static void test_killed_save_leaves_no_litter(void)
{
    g_autoptr(NbModel) model = make_model(NB_CLASSIFIER_BAYES);
    const int probe = open(".", O_TMPFILE | O_WRONLY, 0600);

    g_assert_cmpint(g_mkdir("killed", 0700), ==, 0);
    save_until_killed(model, "killed/m.nbm", 100);
    g_assert_false(g_file_test("killed/m.nbm", G_FILE_TEST_EXISTS));
    if (probe < 0) {
        g_test_skip("the file system has no nameless files");
        return;
    }
    close(probe);
    g_assert_cmpint(g_rmdir("killed"), ==, 0);
}

static void test_old_file_stays_until_the_last_piece(void)
{
    g_autoptr(NbSaver) saver = NULL;

    g_assert_cmpint(g_mkdir("pieces", 0700), ==, 0);
    g_assert_true(nb_save_bytes("pieces/a", "old", 3, NULL));
    /* With a second name, g_file_replace() would write over it. */
    g_assert_cmpint(link("pieces/a", "second"), ==, 0);
    for (int finished = 0; finished <= 1; finished++) {
        saver = nb_saver_new("pieces/a", NULL);
        g_assert_true(nb_saver_write(saver, "one ", 4) && nb_saver_write(saver, "two", 3));
        g_assert_true(!finished || nb_saver_finish(saver, NULL));
        g_clear_pointer(&saver, nb_saver_free);
        g_autoptr(GString) left = read_file("pieces/a");

        g_assert_cmpstr(left->str, ==, finished ? "one two" : "old");
    }
    g_assert_cmpint(g_remove("pieces/a"), ==, 0);
    g_assert_cmpint(g_rmdir("pieces"), ==, 0);
}

static void test_save_writes_into_a_pipe(void)
{
    char received[8] = "";

    g_assert_cmpint(mkfifo("pipe", 0600), ==, 0);
    g_assert_true(nb_save_check("pipe", NULL));
    const int reader = open("pipe", O_RDONLY | O_NONBLOCK);

    g_assert_true(nb_save_bytes("pipe", "one", 3, NULL));
    g_assert_cmpint(read(reader, received, sizeof received), ==, 3);
    g_assert_cmpstr(received, ==, "one");
    close(reader);
    g_assert_false(nb_save_bytes("/dev/full", "one", 3, NULL));
}

static void test_save_by_root_keeps_the_owner(void)
{
    GStatBuf info;

    g_assert_true(nb_save_bytes("owned", "one", 3, NULL));
    if (chown("owned", 12, 34) != 0) {
        g_test_skip("only root can give a file away");
        return;
    }
    g_assert_true(nb_save_bytes("owned", "two", 3, NULL));
    g_assert_cmpint(g_stat("owned", &info), ==, 0);
    g_assert_cmpuint(info.st_uid, ==, 12);
    g_assert_cmpuint(info.st_gid, ==, 34);
}

static void test_save_keeps_links_and_permissions(void)
{
    GStatBuf info;

    g_assert_cmpint(symlink("target", "link"), ==, 0);
    g_assert_true(nb_save_bytes("link", "one", 3, NULL));
    g_assert_cmpint(g_chmod("target", 0640), ==, 0);
    g_assert_true(nb_save_bytes("link", "three", 5, NULL));
    g_assert_true(g_file_test("link", G_FILE_TEST_IS_SYMLINK));
    g_assert_cmpint(g_stat("target", &info), ==, 0);
    g_assert_cmpuint(info.st_mode & 0777, ==, 0640);
    g_assert_cmpint(info.st_size, ==, 5);
    g_assert_false(nb_save_check("no/such/folder", NULL));
    g_assert_false(nb_save_check(".", NULL));
}

static void remove_folder(const char *path)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);

    for (const char *name; (name = g_dir_read_name(folder));) {
        g_autofree char *file = g_build_filename(path, name, NULL);

        g_remove(file);
    }
    g_rmdir(path);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_autofree char *folder = g_dir_make_tmp("nb-files-XXXXXX", NULL);

    g_assert_cmpint(g_chdir(folder), ==, 0);
    g_test_add_func("/model/survives-saving", test_model_survives_saving);
    g_test_add_func("/model/only-levels-need-version-2", test_only_levels_need_version_2);
    g_test_add_func("/model/any-damage-is-refused", test_any_damage_is_refused);
    g_test_add_func("/model/wrong-contents-are-named", test_wrong_contents_are_named);
    g_test_add_func("/model/other-files-are-named", test_other_files_are_named);
    g_test_add_func("/model/invalid-is-not-saved", test_invalid_model_is_not_saved);
    g_test_add_func("/model/unchanged-file-is-shared", test_unchanged_file_is_shared);
    g_test_add_func("/model/bounds-follow-the-logarithm", test_bounds_follow_the_logarithm);
    g_test_add_func("/dataset/join-by-name", test_datasets_join_by_name);
    g_test_add_func("/dataset/refused-join-names-the-scales", test_refused_join_names_the_scales);
    g_test_add_func("/dataset/narrower-is-padded", test_narrower_dataset_is_padded_unless_in_doubt);
    g_test_add_func("/dataset/class-names-and-their-limit", test_class_names_and_their_limit);
    g_test_add_func("/save/failure-keeps-the-old-file", test_failed_save_keeps_the_old_file);
    g_test_add_func("/save/kill-keeps-the-old-file", test_killed_save_keeps_the_old_file);
    g_test_add_func("/save/kill-leaves-no-litter", test_killed_save_leaves_no_litter);
    g_test_add_func("/save/old-file-stays-until-the-end", test_old_file_stays_until_the_last_piece);
    g_test_add_func("/save/writes-into-a-pipe", test_save_writes_into_a_pipe);
    g_test_add_func("/save/root-keeps-the-owner", test_save_by_root_keeps_the_owner);
    g_test_add_func("/save/keeps-links-and-permissions", test_save_keeps_links_and_permissions);
    const int status = g_test_run();

    remove_folder(folder);
    return status;
}

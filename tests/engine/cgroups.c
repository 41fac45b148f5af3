/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Limits that are read from trees like those of both versions of cgroups. */
#include "base/resources.h"

/* Writes pairs of path and contents beside the program, and gives the tree's root. */
static const char *make_tree(const char *const *files)
{
    const char *root = g_test_get_filename(G_TEST_BUILT, "trees", g_test_get_path(), NULL);

    for (; *files; files += 2) {
        g_autofree char *path = g_build_filename(root, files[0], NULL);
        g_autofree char *folder = g_path_get_dirname(path);

        g_assert_cmpint(g_mkdir_with_parents(folder, 0700), ==, 0);
        g_assert_true(g_file_set_contents(path, files[1], -1, NULL));
    }
    return root;
}

static void test_version_1(void)
{
    const char *root = make_tree((const char *const[]){
        "proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/box/own\n3:memory:/box\n0::/\n",
        "sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n", "sys/fs/cgroup/cpu/cpu.cfs_period_us",
        "100000\n", "sys/fs/cgroup/cpu/box/own/cpu.cfs_quota_us", "350000\n",
        "sys/fs/cgroup/cpu/box/own/cpu.cfs_period_us", "100000\n",
        "sys/fs/cgroup/memory/box/memory.limit_in_bytes", "1000\n",
        "sys/fs/cgroup/memory/box/memory.usage_in_bytes", "700\n",
        "sys/fs/cgroup/memory/box/memory.stat", "cache 300\ntotal_inactive_file 200\n", NULL});

    g_assert_cmpuint(nb_cgroup_allowance(root, "cpu"), ==, 3);
    g_assert_cmpuint(nb_cgroup_allowance(root, "memory"), ==, 500);
}

static void test_version_2_with_a_limit_on_the_parent(void)
{
    const char *root = make_tree(
        (const char *const[]){"proc/self/cgroup", "0::/box/own\n", "sys/fs/cgroup/box/cpu.max",
                              "50000 100000\n", "sys/fs/cgroup/box/own/cpu.max", "max 100000\n",
                              "sys/fs/cgroup/box/own/memory.max", "max\n", NULL});

    g_assert_cmpuint(nb_cgroup_allowance(root, "cpu"), ==, 1);
    g_assert_cmpuint(nb_cgroup_allowance(root, "memory"), ==, G_MAXUINT64);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/cgroups/version-1", test_version_1);
    g_test_add_func("/cgroups/version-2", test_version_2_with_a_limit_on_the_parent);
    return g_test_run();
}

gst_check_dep = dependency('gstreamer-check-1.0', version: gst_version, required: get_option('tests'))
if not gst_check_dep.found()
  subdir_done()
endif

# In sections, so that a test links only the helpers that it calls.
check_deps = [gst_check_dep, gst_base_dep, json_dep, meta_build_dep, video_dep, analytics_dep,
  dependency('gstreamer-allocators-1.0', version: gst_version)]
check_dep = declare_dependency(
  link_with: static_library('check-helpers', 'helpers.c', 'running.c',
    c_args: ['-DNB_TEST_PLUGIN="@0@"'.format(plugin.full_path()), '-ffunction-sections'],
    dependencies: check_deps,
  ),
  link_whole: static_library('check-sanitizers', 'sanitizers.c',
    dependencies: [glib_dep, cc.find_library('dl', required: false)],
  ),
  link_args: '-Wl,--gc-sections',
  include_directories: '.',
  dependencies: check_deps,
)
check_env = {
  'GST_REGISTRY': meson.current_build_dir() / 'registry.bin',
  'G_TEST_SRCDIR': meson.project_source_root() / 'tests',
}

# Each is NAME.c, with the suites that it is in beside `check`.
check_tests = {
  'classifier': [],
  'result': [],
  'nbclassify-frames': [],
  'nbclassify-pipelines': [],
  'nbclassify-pixels': [],
  'nbclassify-regions': [],
  'nbclassify-swaps': ['threads'],
  'nbexport': [],
  'nbmask': ['threads'],
  'nboverlay': [],
  'nbregions': [],
  'nbteach': [],
  'nbtrigger': [],
  'properties': [],
  'scarce-memory': [],
  'travelling': [],
}
if analytics_dep.found()
  check_tests += {'nbclassify-analytics': []}
endif
foreach name, suites : check_tests
  test(name, executable(name, name + '.c', dependencies: check_dep),
    depends: plugin,
    env: check_env,
    suite: ['check'] + suites,
    timeout: 300,
  )
endforeach

# What the tool shares with the elements.
video_deps = [core_dep, gst_dep, gst_video_dep]
video_dep = declare_dependency(
  link_with: static_library('video', 'events.c', 'picture.c',
    dependencies: video_deps,
    gnu_symbol_visibility: 'hidden',
  ),
  dependencies: video_deps,
)

plugin_sources = files(
  'plugin.c',
)
plugin_deps = [video_dep, meta_build_dep, gst_base_dep]

plugin_sources += files(
  'classify/advice.c',
  'classify/allocator.c',
  'classify/analytics.c',
  'classify/areas.c',
  'classify/caps.c',
  'classify/labeller.c',
  'classify/settings.c',
  'classify/smoother.c',
  'classify/stats.c',
  'classify/timing.c',
  'export/changes.c',
  'export/csv.c',
  'nbclassify.c',
  'nbexport.c',
)
analytics_dep = dependency('gstreamer-analytics-1.0', version: '>= 1.24', required: false)
if analytics_dep.found()
  analytics_dep = declare_dependency(dependencies: analytics_dep,
    compile_args: ['-DNB_HAVE_ANALYTICS', '-DGST_USE_UNSTABLE_API'])
endif
plugin_deps += analytics_dep

subdir('overlay')
plugin_sources += files(
  'filter.c',
  'marks.c',
  'missing-class.c',
  'nboverlay.c',
  'nbregions.c',
  'nbteach.c',
  'nbtrigger.c',
  'patches.c',
  'preroll.c',
  'teach/controls.c',
  'teach/flow.c',
  'teach/lesson-file.c',
  'teach/lesson.c',
  'teach/sample.c',
  'teach/session.c',
  'teach/teacher.c',
  'watches.c',
)
plugin_deps += overlay_dep

plugin = shared_module('gstnbclassify', plugin_sources,
  c_args: vector_args,
  dependencies: plugin_deps,
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: plugin_dir,
  install_rpath: '$ORIGIN/..:$ORIGIN/../nbclassify',
)
plugin_build_dir = meson.current_build_dir()

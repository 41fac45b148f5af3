analytics_dep = dependency('gstreamer-analytics-1.0', version: '>= 1.24', required: false)
if analytics_dep.found()
  analytics_dep = declare_dependency(dependencies: analytics_dep,
    compile_args: ['-DNB_HAVE_ANALYTICS', '-DGST_USE_UNSTABLE_API'])
endif

subdir('overlay')

# An element is nbNAME.c and the folder NAME. The files beside them serve several elements.
plugin_sources = files(
  'caps.c',
  'choice.c',
  'gaps.c',
  'marks.c',
  'plugin.c',
  'room.c',

  'nbclassify.c',
  'classify/advice.c',
  'classify/allocator.c',
  'classify/analytics.c',
  'classify/areas.c',
  'classify/labeller.c',
  'classify/settings.c',
  'classify/smoother.c',
  'classify/stats.c',
  'classify/timing.c',

  'nbexport.c',
  'export/changes.c',
  'export/csv.c',
  'export/size.c',

  'nboverlay.c',

  'nbregions.c',
  'regions/patches.c',

  'nbteach.c',
  'teach/controls.c',
  'teach/flow.c',
  'teach/lesson-file.c',
  'teach/lesson.c',
  'teach/sample.c',
  'teach/session.c',
  'teach/teacher.c',

  'nbtrigger.c',
  'trigger/preroll.c',
  'trigger/watches.c',
)

plugin = shared_module('gstnbclassify', plugin_sources,
  c_args: vector_args,
  dependencies: [video_dep, meta_build_dep, gst_base_dep, analytics_dep, overlay_dep],
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: plugin_dir,
  install_rpath: '$ORIGIN/..:$ORIGIN/../nbclassify',
)
plugin_build_dir = meson.current_build_dir()

analytics_dep = dependency('gstreamer-analytics-1.0', version: '>= 1.24', required: false)
if analytics_dep.found()
  analytics_dep = declare_dependency(dependencies: analytics_dep,
    compile_args: ['-DNB_HAVE_ANALYTICS', '-DGST_USE_UNSTABLE_API'])
endif

# An element is nbNAME.c and the folder NAME, if any. The files beside them serve several elements.
plugin_sources = files(
  'caps.c',
  'filter.c',
  'gaps.c',
  'marks.c',
  'memory.c',
  'plugin.c',
  'properties.c',

  'nbclassify.c',
  'classify/allocator.c',
  'classify/classifier.c',
  'classify/keeper.c',
  'classify/labeller.c',
  'classify/metas.c',
  'classify/settings.c',
  'classify/tile-state.c',
  'classify/timing.c',

  'nbexport.c',
  'export/record.c',

  'nbmask.c',

  'nboverlay.c',
  'overlay/canvas.c',
  'overlay/colours.c',
  'overlay/painter.c',
  'overlay/panels.c',
  'overlay/shapes.c',

  'nbregions.c',

  'nbteach.c',
  'teach/controls.c',
  'teach/lesson.c',
  'teach/sample.c',
  'teach/session.c',
  'teach/teacher.c',

  'nbtrigger.c',
  'trigger/watches.c',
)

plugin = shared_module('gstnbclassify', plugin_sources,
  c_args: vector_args,
  dependencies: [video_dep, meta_build_dep, gst_base_dep, analytics_dep, dependency('pangocairo')],
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: plugin_dir,
  install_rpath: '$ORIGIN/..:$ORIGIN/../nbclassify',
)
plugin_build_dir = meson.current_build_dir()

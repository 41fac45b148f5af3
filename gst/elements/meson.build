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

subdir('overlay')
plugin_sources += files(
  'class-list.c',
  'filter.c',
  'marks.c',
  'nboverlay.c',
  'nbregions.c',
  'nbtrigger.c',
  'patches.c',
  'watches.c',
)
plugin_deps += overlay_dep

plugin = shared_module('gstnbclassify', plugin_sources,
  dependencies: plugin_deps,
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: plugin_dir,
  install_rpath: '$ORIGIN/..:$ORIGIN/../nbclassify',
)
plugin_build_dir = meson.current_build_dir()

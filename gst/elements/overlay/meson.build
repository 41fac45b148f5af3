overlay_deps = [video_dep, meta_build_dep, dependency('pangocairo')]
overlay_dep = declare_dependency(
  link_with: static_library('overlay',
    'canvas.c', 'colours.c', 'painter.c', 'panels.c', 'shapes.c',
    dependencies: overlay_deps,
    gnu_symbol_visibility: 'hidden',
  ),
  dependencies: overlay_deps,
)

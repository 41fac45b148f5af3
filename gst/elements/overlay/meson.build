overlay_deps = [video_dep, meta_dep, dependency('pangocairo')]
overlay_dep = declare_dependency(
  link_with: static_library('overlay',
    'canvas.c', 'key.c', 'painter.c', 'panels.c', 'polygon.c', 'sprites.c', 'tiles.c',
    dependencies: overlay_deps,
    gnu_symbol_visibility: 'hidden',
  ),
  dependencies: overlay_deps,
)

overlay_deps = [video_dep, meta_dep, dependency('pangocairo')]
overlay_dep = declare_dependency(
  link_with: static_library('overlay',
    'blend.c', 'canvas.c', 'key.c', 'painter.c', 'panels.c', 'polygon.c', 'sprites.c', 'tiles.c',
    # At -O2, GCC leaves the blending loops scalar unless it is asked.
    c_args: '-ftree-vectorize',
    dependencies: overlay_deps,
    gnu_symbol_visibility: 'hidden',
  ),
  dependencies: overlay_deps,
)

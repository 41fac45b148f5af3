# What the tool shares with the elements.
video_deps = [core_dep, meta_dep, gst_dep, gst_video_dep]
video_dep = declare_dependency(
  link_with: static_library('video',
    'events.c', 'image-meta.c', 'masker.c', 'palette.c', 'picture.c', 'state.c', 'stats.c',
    c_args: vector_args,
    dependencies: video_deps,
    gnu_symbol_visibility: 'hidden',
  ),
  dependencies: video_deps,
)

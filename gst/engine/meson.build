engine_sources = files(
  'changes.c',
  'cpu/measure.c',
  'cpu/network.c',
  'cpu/work.c',
  'engine.c',
  'heap.c',
  'image.c',
  'packed.c',
  'panel.c',
  'plan.c',
  'regions.c',
  'scene.c',
  'startup.c',
  'stretch.c',
  'task.c',
  'warp.c',
)
if opencl_dep.found()
  engine_sources += files(
    'opencl/backend.c',
    'opencl/device.c',
    'opencl/launch.c',
    'opencl/layout.c',
    'opencl/upload.c',
  )
  engine_sources += embed_opencl.process(
    meson.project_source_root() / 'kernels/opencl/measure.cl',
    meson.project_source_root() / 'kernels/opencl/score.cl',
  )
endif

engine_loops_lib = static_library('engine-loops',
  'anomaly.c', 'decide.c', 'edges/edges.c', 'edges/guide.c',
  c_args: vector_args,
  include_directories: includes,
  dependencies: glib_dep,
  gnu_symbol_visibility: 'hidden',
)

engine_sources = files(
  'cpu/measure.c',
  'cpu/scratch.c',
  'cpu/work.c',
  'engine.c',
  'image.c',
  'packed.c',
  'plan.c',
  'regions.c',
  'startup.c',
  'task.c',
  'warp.c',
)
if opencl_dep.found()
  engine_sources += files(
    'opencl/batch.c',
    'opencl/device.c',
    'opencl/heap.c',
    'opencl/launch.c',
    'opencl/programs.c',
    'opencl/upload.c',
    'opencl/work.c',
  )
  engine_sources += embed_opencl.process(
    meson.project_source_root() / 'kernels/opencl/measure.cl',
    meson.project_source_root() / 'kernels/opencl/score.cl',
  )
else
  engine_sources += files('opencl/absent.c')
endif

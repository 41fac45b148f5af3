compute_sources = files(
  'device.c',
  'devices.c',
  'job.c',
  'learner.c',
  'pool.c',
  'scheduler.c',
  'split.c',
  'thread.c',
)
if opencl_dep.found()
  compute_sources += files('buffer.c', 'drivers.c', 'opencl.c')
endif

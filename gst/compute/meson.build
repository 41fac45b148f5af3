compute_sources = files(
  'command.c',
  'devices.c',
  'job.c',
  'learner.c',
  'pool.c',
  'scheduler.c',
  'share.c',
  'split.c',
  'thread.c',
)
if opencl_dep.found()
  compute_sources += files('buffer.c', 'opencl.c')
endif

engine_sources = files(
  'cpu/measure.c',
  'cpu/scratch.c',
  'cpu/work.c',
  'devices.c',
  'engine.c',
  'image.c',
  'log.c',
  'packed.c',
  'plan.c',
  'regions.c',
  'schedule/clock.c',
  'schedule/deal.c',
  'schedule/job.c',
  'schedule/learner.c',
  'schedule/pool.c',
  'schedule/scheduler.c',
  'schedule/worker.c',
  'startup.c',
  'task.c',
  'warp.c',
)
if opencl_dep.found()
  engine_sources += files(
    'opencl/context.c',
  )
endif

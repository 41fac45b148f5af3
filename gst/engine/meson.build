engine_sources = files(
  'devices.c',
  'log.c',
)
if opencl_dep.found()
  engine_sources += files(
    'opencl/context.c',
  )
endif

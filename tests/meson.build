# The tests of the tool and of the pipelines are Python, and tests/run starts them.
foreach suite : ['kernels', 'model', 'engine', 'learn', 'check', 'bench']
  subdir(suite)
endforeach
if not get_option('tool').disabled()
  subdir('fuzz')
endif

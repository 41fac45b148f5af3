test('bayes', executable('test-bayes', 'bayes.c', dependencies: core_dep), suite: 'learn', timeout: 300)
test('threshold', executable('test-threshold', 'threshold.c', dependencies: core_dep), suite: 'learn')
if not get_option('tool').disabled()
  test('rbf', executable('test-rbf', 'rbf.c', dependencies: tool_dep), suite: 'learn', timeout: 300)
  if opencl_dep.found()
    test('rbf-faults', executable('test-rbf-faults', 'rbf-faults.c', dependencies: tool_dep),
      suite: 'learn',
      timeout: 300,
    )
  endif
endif

test('files', executable('test-files', 'files.c', dependencies: core_dep), suite: 'model')
test('tables', executable('test-tables', 'tables.c', dependencies: [core_dep, json_dep]),
  suite: 'model')
if not get_option('tool').disabled()
  test('classes', executable('test-classes', 'classes.c', dependencies: tool_dep), suite: 'model')
endif

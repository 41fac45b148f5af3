test('files', executable('test-files', 'files.c', dependencies: core_dep), suite: 'model')
test('tables', executable('test-tables', 'tables.c', dependencies: core_dep), suite: 'model')

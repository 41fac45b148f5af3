test('files', executable('test-files', 'files.c', dependencies: core_dep), suite: 'model')

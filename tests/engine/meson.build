test('regions', executable('test-regions', 'regions.c', dependencies: core_dep), suite: 'engine')

test('bayes', executable('test-bayes', 'bayes.c', dependencies: core_dep), suite: 'learn', timeout: 300)

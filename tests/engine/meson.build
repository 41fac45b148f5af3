engine_samples = static_library('engine-samples', 'samples.c', dependencies: core_dep)
same_bits = executable('same-bits', 'same-bits.c', link_with: engine_samples, dependencies: core_dep)
test('same-bits', same_bits, suite: 'engine', timeout: 600)
test('regions', executable('test-regions', 'regions.c', dependencies: core_dep), suite: 'engine')

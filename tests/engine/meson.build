engine_test_dep = declare_dependency(
  link_with: static_library('engine-samples', 'samples.c', dependencies: core_dep),
  dependencies: [core_dep, threads_dep],
)

configure_file(input: '../fixtures/tiny.nbn', output: 'tiny.nbn', copy: true)

foreach name : ['cgroups', 'changes', 'features', 'pool', 'regions', 'same-bits', 'scheduler',
                'scoring', 'split']
  test(name, executable(name, name + '.c', dependencies: engine_test_dep),
    suite: name in ['pool', 'scheduler'] ? ['engine', 'threads'] : 'engine',
    timeout: 300,
  )
endforeach

# driver.c replaces OpenCL's calls. With discrete.c, PoCL takes the paths and the launch shapes of
# a GPU, which it has to compile anew.
if opencl_dep.found()
  foreach name, setup : {
    'faults': [['faults.c', 'driver.c'], 'engine'],
    'host': [['host.c'], 'engine'],
    'faults-discrete': [['faults.c', 'discrete.c', 'driver.c'], 'slow'],
    'same-bits-discrete': [['same-bits.c', 'discrete.c', 'driver.c'], 'slow'],
  }
    test(name,
      executable(name, setup[0],
        dependencies: [engine_test_dep, opencl_dep, cc.find_library('dl', required: false)],
        export_dynamic: true,
      ),
      suite: setup[1],
      timeout: 600,
    )
  endforeach
endif

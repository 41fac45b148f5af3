# Run by `meson test --benchmark --verbose`.
if gst_check_dep.found()
  benchmark('elements',
    executable('elements', 'elements.c',
      c_args: '-DNB_TEST_PLUGIN="@0@"'.format(plugin.full_path()),
      dependencies: check_dep,
    ),
    depends: plugin,
    env: check_env,
  )
  benchmark('overhead', executable('overhead', 'overhead.c', dependencies: check_dep),
    depends: plugin,
    env: check_env,
  )

  soak = executable('soak', 'soak.c', dependencies: check_dep)
  benchmark('soak', soak, depends: plugin, env: check_env, timeout: 3600)
  test('short soak', soak,
    args: ['20000', 'cpu'],
    depends: plugin,
    env: check_env,
    suite: 'slow',
    timeout: 300,
  )
endif

# tests/bench/rbf_gpu.py runs this one.
if opencl_dep.found() and not get_option('tool').disabled()
  executable('rbf-stages', 'rbf-stages.c', dependencies: tool_dep)
endif

# tests/bench/network_peak.py runs this one.
if host_machine.cpu_family() == 'x86_64'
  executable('peak', 'peak.c', dependencies: core_dep)
endif

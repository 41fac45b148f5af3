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
endif

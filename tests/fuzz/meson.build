# One target for each NAME.c; tests/fuzz/run runs them, starting from seeds/NAME/.
fuzzers = [
  # Models and features
  'dataset',
  'model',

  # Regions and classes
  'classes',
  'exif',
  'regions',

  # LIBSVM
  'libsvm-data',
  'libsvm-model',

]

# Without libFuzzer a target replays the files that it is given, for a debugger.
foreach name : fuzzers
  executable('fuzz-' + name, name + '.c', get_option('fuzz') ? [] : 'replay.c',
    dependencies: tool_dep,
    link_args: get_option('fuzz') ? '-fsanitize=fuzzer' : [],
    build_by_default: get_option('fuzz'),
  )
endforeach

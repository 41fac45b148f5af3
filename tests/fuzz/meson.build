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

# The regions target again, with seeds and a dictionary for each kind of JSON.
same_as = {'coco': 'regions', 'labelme': 'regions'}

# Without libFuzzer a target replays the files that it is given, for a debugger.
foreach name : fuzzers + same_as.keys()
  executable('fuzz-' + name, same_as.get(name, name) + '.c',
    get_option('fuzz') ? [] : 'replay.c',
    dependencies: tool_dep,
    link_args: get_option('fuzz') ? '-fsanitize=fuzzer' : [],
    build_by_default: get_option('fuzz'),
  )
endforeach

kernel_libs = [static_library('kernels', 'sets.c',
  include_directories: includes,
  gnu_symbol_visibility: 'hidden',
)]

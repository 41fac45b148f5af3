kernel_libs = [static_library('kernels', 'cpu.c', 'sets.c',
  include_directories: includes,
  gnu_symbol_visibility: 'hidden',
)]

# embed_opencl.process('NAME.cl') defines `const char nb_cl_source_NAME[]`.
embed_opencl = generator(python,
  output: '@BASENAME@.cl.c',
  depfile: '@BASENAME@.cl.d',
  arguments: [meson.current_source_dir() / 'opencl/embed.py', meson.project_source_root(),
              '@INPUT@', '@OUTPUT@', '@DEPFILE@'],
)

kernel_builds = {
  'c': [['c/kernels.c', 'c/network.c', 'cpu.c', 'extractors.c', 'kernels.c', 'network.c',
         'picture.c', 'winograd.c'], []],
}
if host_machine.cpu_family() == 'x86_64'
  kernel_builds += {
    'avx2': [['x86/avx2.c', 'x86/network-avx2.c'], ['-mavx2', '-mfma']],
    'avx512': [['x86/avx512.c', 'x86/network-avx512.c'],
               ['-mfma', '-mavx512f', '-mavx512bw', '-mavx512dq', '-mavx512vl']],
  }
elif host_machine.cpu_family() == 'aarch64'
  kernel_builds += {'neon': [['arm/neon.c', 'arm/network-neon.c'], []]}
endif

# The kernels rely on inlining and unrolling, so they are optimised in every build type,
# unless a sanitizer is watching them.
kernel_libs = []
foreach name, build : kernel_builds
  kernel_libs += static_library('kernels-' + name, build[0],
    c_args: build[1],
    include_directories: includes,
    dependencies: [m_dep, threads_dep],
    gnu_symbol_visibility: 'hidden',
    override_options: get_option('b_sanitize') == 'none' ? ['optimization=3'] : [],
  )
endforeach

# embed_opencl.process('NAME.cl') defines `const char nb_cl_source_NAME[]`.
embed_opencl = generator(python,
  output: '@BASENAME@.cl.c',
  depfile: '@BASENAME@.cl.d',
  arguments: [meson.current_source_dir() / 'opencl/embed.py', meson.project_source_root(),
              '@INPUT@', '@OUTPUT@', '@DEPFILE@'],
)

test('kernels',
  executable('check-kernels', 'arithmetic.c', 'check.c', 'edges.c', 'network.c', 'pixels.c',
    include_directories: includes,
    link_with: kernel_libs,
    dependencies: [m_dep, threads_dep],
  ),
  suite: 'kernels',
  timeout: 120,
)

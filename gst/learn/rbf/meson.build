rbf_sources = files(
  'ascent.c',
  'blas.c',
  'budget.c',
  'checkpoint.c',
  'choose.c',
  'held-out.c',
  'lbfgs.c',
  'loops.c',
  'machine.c',
  'matrix.c',
  'pairs.c',
  'parallel.c',
  'rbf.c',
  'samples.c',
  'scorer.c',
  'smo.c',
  'solver-cpu.c',
  'solver.c',
  'swarm.c',
  'tune.c',
  'worker.c',
)
if opencl_dep.found()
  kernel_dir = meson.project_source_root() / 'kernels/opencl/train'
  rbf_sources += files('solver-opencl.c')
  rbf_sources += embed_opencl.process(kernel_dir / 'rbf-matrix.cl', kernel_dir / 'rbf-ascent.cl')
endif

rbf_loops = []
if host_machine.cpu_family() == 'x86_64'
  rbf_loops += static_library('rbf-avx2', 'loops.c',
    c_args: ['-mavx2', '-DNB_LOOPS_AVX2'],
    dependencies: core_dep,
  )
endif

# OpenBLAS is loaded when a fit needs it, so the build does not.
rbf_deps = [core_dep, opencl_dep, threads_dep, cc.find_library('dl', required: false)]
rbf_dep = declare_dependency(
  link_with: static_library('nbclassify-rbf', rbf_sources, link_whole: rbf_loops, dependencies: rbf_deps),
  dependencies: rbf_deps,
)

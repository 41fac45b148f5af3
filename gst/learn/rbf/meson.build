# These link into the tool alone, which provides blas.h.
rbf_sources = files(
  'choose.c',
  'dense.c',
  'held-out.c',
  'lbfgs.c',
  'machine.c',
  'matrix.c',
  'pairs.c',
  'rbf.c',
  'scorer.c',
  'search.c',
  'smo.c',
  'solver.c',
  'swarm.c',
  'tune.c',
)
if opencl_dep.found()
  kernel_dir = meson.project_source_root() / 'kernels/opencl/train'
  rbf_sources += files('solver-opencl.c')
  rbf_sources += embed_opencl.process(kernel_dir / 'rbf-matrix.cl', kernel_dir / 'rbf-ascent.cl')
endif

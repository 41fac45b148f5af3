# At -O2, GCC vectorises no loop whose length it does not know.
vector_args = cc.get_supported_arguments('-ftree-vectorize', '-fvect-cost-model=dynamic')

subdir('base')
subdir('compute')
subdir('model')
subdir('engine')
subdir('learn')

# One private library for plugin and tool: a process has one thread pool, and training and
# streaming cannot drift apart.
core_lib = shared_library('nbclassify-core',
  base_sources, compute_sources, model_sources, engine_sources, learn_sources,
  include_directories: includes,
  dependencies: [glib_dep, json_dep, gst_tag_dep, opencl_dep, m_dep, threads_dep,
    cc.find_library('dl', required: false)],
  link_whole: [kernel_libs, engine_loops_lib],
  gnu_symbol_visibility: 'hidden',
  # Its threads outlive the plugin that started them.
  link_args: '-Wl,-z,nodelete',
  install: true,
  install_dir: private_lib_dir,
)
core_dep = declare_dependency(
  link_with: core_lib,
  include_directories: includes,
  dependencies: [glib_dep, m_dep],
)

subdir('meta')
subdir('video')
subdir('elements')
if not get_option('tool').disabled()
  subdir('learn/rbf')
  subdir('tool')
endif

project('nbclassify', 'c',
  version: '0.2.0',
  license: 'LGPL-2.1-or-later',
  meson_version: '>= 0.61',
  default_options: ['c_std=gnu11', 'buildtype=debugoptimized', 'warning_level=2'],
)

cc = meson.get_compiler('c')
gst_version = '>= 1.22'

glib_dep = dependency('glib-2.0', version: '>= 2.72')
json_dep = dependency('json-glib-1.0')
gst_dep = dependency('gstreamer-1.0', version: gst_version)
gst_base_dep = dependency('gstreamer-base-1.0', version: gst_version)
gst_tag_dep = dependency('gstreamer-tag-1.0', version: gst_version)
gst_video_dep = dependency('gstreamer-video-1.0', version: gst_version)
opencl_dep = dependency('OpenCL', required: get_option('opencl'))
m_dep = cc.find_library('m', required: false)
threads_dep = dependency('threads')

prefix = get_option('prefix')
bin_dir = prefix / get_option('bindir')
lib_dir = prefix / get_option('libdir')
plugin_dir = lib_dir / 'gstreamer-1.0'
private_lib_dir = lib_dir / 'nbclassify'
models_dir = prefix / get_option('datadir') / 'nbclassify' / 'models'

# Installed files find each other by relative paths, so that a prefix can be moved.
python = find_program('python3')
relative = {}
foreach name, ends : {
  'bin_to_lib': [bin_dir, lib_dir],
  'bin_to_private_lib': [bin_dir, private_lib_dir],
  'bin_to_plugin': [bin_dir, plugin_dir],
  'private_lib_to_models': [private_lib_dir, models_dir],
}
  relative += {name: run_command(python, '-c',
    'import os, sys; print(os.path.relpath(sys.argv[2], sys.argv[1]))', ends,
    check: true).stdout().strip()}
endforeach

config = configuration_data()
config.set_quoted('NB_VERSION', meson.project_version())
config.set_quoted('NB_BIN_TO_PLUGIN', relative['bin_to_plugin'])
config.set_quoted('NB_BIN_TO_PRIVATE_LIB', relative['bin_to_private_lib'])
config.set_quoted('NB_PRIVATE_LIB_TO_MODELS', relative['private_lib_to_models'])
config.set10('NB_HAVE_OPENCL', opencl_dep.found())
configure_file(output: 'config.h', configuration: config)

# Contraction stays off: every device must round as the C reference does.
add_project_arguments(
  '-D_GNU_SOURCE', '-DCL_TARGET_OPENCL_VERSION=200', '-DCL_USE_DEPRECATED_OPENCL_1_2_APIS',
  '-ffp-contract=off', '-fno-math-errno',
  cc.get_supported_arguments('-Wno-unused-parameter', '-Wshadow', '-Wmissing-prototypes', '-Wvla'),
  language: 'c',
)
includes = include_directories('.', 'gst')

subdir('kernels')
subdir('gst')
subdir('models')
if not get_option('tool').disabled()
  install_man('docs/nbclassify.1', mpi_dep.found() ? 'docs/nbclassify-mpi.1' : [],
    have_serve ? 'docs/nbclassify-serve.1' : [])
endif
if get_option('tests').disable_auto_if(meson.is_subproject()).allowed()
  subdir('tests')
endif

# For `meson devenv`, which finds the tool and the libraries by itself.
devenv = environment()
devenv.prepend('GST_PLUGIN_PATH', plugin_build_dir)
meson.add_devenv(devenv)

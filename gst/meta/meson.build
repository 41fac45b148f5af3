meta_headers = files('classifier.h', 'meta.h', 'nbclassify.h', 'result.h')
meta_deps = [gst_dep, gst_video_dep, m_dep]

# Linked into the library and into whatever makes results, so that the library exports only the
# public API.
meta_private_lib = static_library('meta-private',
  'build.c', 'summary.c', 'text.c', 'variant.c', '../base/polygon.c',
  c_args: vector_args,
  include_directories: includes,
  dependencies: meta_deps,
  gnu_symbol_visibility: 'hidden',
)

meta_lib = shared_library('gstnbclassify-1.0',
  'accessors.c', 'classifier.c', 'geometry.c', 'json.c', 'meta.c',
  # Its types stay registered once the plugin has gone.
  link_args: '-Wl,-z,nodelete',
  # The second is for applications, through the pkg-config file of `meson devenv`.
  include_directories: [includes, 'include'],
  dependencies: meta_deps,
  link_with: meta_private_lib,
  gnu_symbol_visibility: 'hidden',
  version: '0.2.0',
  install: true,
)
install_headers(meta_headers, subdir: 'gstreamer-1.0/gst/nbclassify')

import('pkgconfig').generate(meta_lib,
  name: 'gstreamer-nbclassify-1.0',
  description: 'Reads the results of the nbclassify element, and classifies pictures',
  subdirs: 'gstreamer-1.0',
  requires: 'gstreamer-1.0',
)

subdir('include/gst/nbclassify')
meson.override_dependency('gstreamer-nbclassify-1.0', declare_dependency(
  link_with: meta_lib,
  include_directories: 'include',
  dependencies: gst_dep,
))

introspection = get_option('introspection').disable_auto_if(meson.is_cross_build())
scanner = find_program('g-ir-scanner', required: introspection)
gir_dep = dependency('gobject-introspection-1.0', required: introspection)
if scanner.found() and gir_dep.found()
  import('gnome').generate_gir(meta_lib,
    sources: meta_headers,
    namespace: 'GstNb',
    nsversion: '1.0',
    identifier_prefix: 'GstNb',
    symbol_prefix: ['gst_nb', 'gst'],
    includes: 'Gst-1.0',
    header: 'gst/nbclassify/nbclassify.h',
    export_packages: 'gstreamer-nbclassify-1.0',
    dependencies: gst_dep,
    extra_args: ['--quiet', '--add-init-section=extern void gst_init(int *, char ***);' +
      'g_setenv("GST_REGISTRY_DISABLE", "yes", TRUE); gst_init(NULL, NULL);'],
    fatal_warnings: get_option('werror'),
    install: true,
  )
endif

meta_dep = declare_dependency(
  link_with: meta_lib,
  include_directories: includes,
  dependencies: meta_deps,
)
meta_build_dep = declare_dependency(link_with: meta_private_lib, dependencies: meta_dep)

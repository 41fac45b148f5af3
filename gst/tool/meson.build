gst_app_dep = dependency('gstreamer-app-1.0', version: gst_version)

tool_sources = files(
  'engine-options.c',
  'gstreamer.c',
  'harness.c',
  'image-sample.c',
  'json.c',
  'options.c',
  'paths.c',
  'print.c',
  'program.c',
)
tool_deps = [core_dep, json_dep, gst_dep, gst_app_dep, gst_video_dep]

# Inspection: train, eval
tool_sources += files(
  'inspect/choose.c',
  'inspect/defects.c',
  'inspect/exhibit.c',
  'inspect/inspect.c',
  'inspect/page.c',
  'inspect/paint.c',
  'inspect/parts.c',
  'inspect/verdicts.c',
)

# Reading sources: train, features
tool_sources += files(
  'features.c',
  'sources/annotated.c',
  'sources/augment.c',
  'sources/batch.c',
  'sources/class-json.c',
  'sources/class-list.c',
  'sources/class-table.c',
  'sources/classes.c',
  'sources/codec.c',
  'sources/encode.c',
  'sources/examples.c',
  'sources/groups.c',
  'sources/inputs.c',
  'sources/jpeg.c',
  'sources/manifest-layout.c',
  'sources/manifest-masks.c',
  'sources/manifest-regions.c',
  'sources/manifest.c',
  'sources/mask-survey.c',
  'sources/mask-thin.c',
  'sources/mask.c',
  'sources/multipart.c',
  'sources/numbers.c',
  'sources/orient.c',
  'sources/pictures.c',
  'sources/pixbuf.c',
  'sources/png.c',
  'sources/queue.c',
  'sources/source-options.c',
  'sources/still.c',
  'sources/tone.c',
  'train.c',
  'training.c',
)
tool_deps += [video_dep, dependency('libjpeg'), dependency('libpng'), dependency('gdk-pixbuf-2.0')]

# Videos and cameras
tool_sources += files(
  'sources/decoder.c',
  'sources/feed.c',
  'sources/packet.c',
  'sources/pipeline.c',
  'sources/thinner.c',
  'sources/uri.c',
  'sources/video.c',
)
tool_deps += [dependency('gio-2.0')]

# train --auto
tool_sources += files(
  'auto/auto.c',
  'auto/classifier.c',
  'auto/pool.c',
  'auto/recipe.c',
  'auto/trial.c',
)

# Deep, many-banded and large pictures
tool_sources += files(
  'raster/fill.c',
  'raster/gdal-load.c',
  'raster/packed.c',
  'raster/raster.c',
  'raster/survey.c',
  'sources/level-options.c',
  'sources/pnm.c',
  'sources/range.c',
  'sources/tiff-tags.c',
  'sources/tiff.c',
  'sources/values.c',
)
gdal_dep = dependency('gdal', version: '>= 3.0', required: get_option('gdal'), include_type: 'system')
if gdal_dep.found()
  shared_module('nbclassify-gdal', 'raster/gdal.c',
    dependencies: [core_dep, gdal_dep],
    gnu_symbol_visibility: 'hidden',
    install: true,
    install_dir: private_lib_dir,
    install_rpath: '$ORIGIN',
  )
endif

# Models: eval, info
tool_sources += files('eval.c', 'info.c', 'pixel-iou.c', 'report.c', 'table.c')

# The support vector machine: tune, convert
tool_sources += files('convert.c', 'rbf/options.c', 'rbf/plot.c', 'tune.c')
tool_sources += files('libsvm/libsvm.c', 'libsvm/model.c', 'libsvm/text.c')
tool_sources += [files('blas.c'), rbf_sources]
tool_deps += [opencl_dep, threads_dep, cc.find_library('dl', required: false)]

# Pipelines: run
tool_sources += files(
  'run.c',
  'run/encoder.c',
  'run/events.c',
  'run/numbers.c',
  'run/pictures.c',
  'run/properties.c',
  'run/reader.c',
  'run/records.c',
  'run/runner.c',
  'run/writer.c',
)
tool_deps += [meta_build_dep, video_dep]

# Pipelines: teach
tool_sources += files('teach.c', 'teach/window.c')

# The machine: devices, bench
tool_sources += files(
  'bench.c',
  'bench/frame.c',
  'bench/results.c',
  'bench/scaling.c',
  'bench/split.c',
  'bench/stream.c',
  'bench/streams.c',
  'bench/workload.c',
  'devices.c',
)

# All but main(), so that nbclassify-mpi, the tests and the fuzzers link the same code.
tool_lib = static_library('nbclassify-tool', tool_sources, dependencies: tool_deps)
tool_dep = declare_dependency(link_with: tool_lib, dependencies: tool_deps)
tool_rpath = ':'.join(
  '$ORIGIN' / relative['bin_to_lib'],
  '$ORIGIN' / relative['bin_to_lib'] / 'nbclassify',
)

tool = executable('nbclassify', 'main.c', 'serve.c',
  dependencies: tool_dep,
  install: true,
  install_rpath: tool_rpath,
)

mpi_dep = dependency('ompi-c', required: get_option('mpi'), include_type: 'system')
if mpi_dep.found()
  executable('nbclassify-mpi', 'rbf/mpi.c',
    dependencies: [tool_dep, mpi_dep],
    install: true,
    install_rpath: tool_rpath,
  )
endif

# A program of its own, so that no other command loads these libraries.
serve_deps = [
  dependency('libsoup-3.0', version: '>= 3.2', required: get_option('serve')),
  dependency('libmosquitto', version: '>= 2.0', required: get_option('serve')),
  dependency('libxcrypt', required: get_option('serve')),
]
have_serve = serve_deps[0].found() and serve_deps[1].found() and serve_deps[2].found()
if have_serve
  executable('nbclassify-serve',
    'serve/album.c',
    'serve/announce.c',
    'serve/api-pictures.c',
    'serve/api-setup.c',
    'serve/api-teaching.c',
    'serve/api.c',
    'serve/camera.c',
    'serve/conf.c',
    'serve/course.c',
    'serve/fitting.c',
    'serve/guard.c',
    'serve/http.c',
    'serve/main.c',
    'serve/measuring.c',
    'serve/mqtt.c',
    'serve/normal.c',
    'serve/painting.c',
    'serve/player.c',
    'serve/report.c',
    'serve/service.c',
    'serve/sight.c',
    'serve/thumbnail.c',
    'serve/watcher.c',
    'serve/work.c',
    import('gnome').compile_resources('page', 'serve/page/files.xml', source_dir: 'serve/page'),
    c_args: vector_args,
    dependencies: [tool_dep, serve_deps],
    install: true,
    install_rpath: tool_rpath,
  )
endif

# The copy lets the build tree find shipped models by name, as an installation does.
configure_file(input: 'landcover.nbm', output: 'landcover.nbm', copy: true)
install_data('landcover.nbm', 'landcover.md', install_dir: models_dir)

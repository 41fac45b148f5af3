# The copies let the build tree find shipped files by name, as an installation does.
foreach file : ['landcover.nbm', 'net.nbn', 'net-large.nbn']
  configure_file(input: file, output: file, copy: true)
  install_data(file, install_dir: models_dir)
endforeach
install_data('landcover.md', 'networks.md', install_dir: models_dir)

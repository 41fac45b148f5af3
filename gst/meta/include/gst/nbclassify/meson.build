# The public headers under their installed names, for a project that has this one as a subproject.
foreach header : meta_headers
  configure_file(input: header, output: '@PLAINNAME@', copy: true)
endforeach

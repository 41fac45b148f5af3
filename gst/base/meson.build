base_sources = files(
  'csv.c',
  'error.c',
  'region.c',
  'resources.c',
  'save.c',
  'text.c',
)

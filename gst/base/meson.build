base_sources = files(
  'csv.c',
  'error.c',
  'number.c',
  'region.c',
  'resources.c',
  'save.c',
  'text.c',
)

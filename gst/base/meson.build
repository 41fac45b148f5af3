base_sources = files(
  'csv.c',
  'error.c',
  'polygon.c',
  'region.c',
  'resources.c',
  'save.c',
  'text.c',
)

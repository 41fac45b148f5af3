base_sources = files(
  'csv.c',
  'error.c',
  'json.c',
  'polygon.c',
  'region-columns.c',
  'region-file.c',
  'region-json.c',
  'region-table.c',
  'region.c',
  'resources.c',
  'save.c',
  'text.c',
)

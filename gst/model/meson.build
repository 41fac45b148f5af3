model_sources = files(
  'dataset.c',
  'error.c',
  'names.c',
  'palette.c',
  'recipe.c',
  'save.c',
)

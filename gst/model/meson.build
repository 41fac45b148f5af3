model_sources = files(
  'dataset.c',
  'error.c',
  'names.c',
  'recipe.c',
  'save.c',
)

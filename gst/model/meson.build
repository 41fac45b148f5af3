model_sources = files(
  'dataset-file.c',
  'dataset.c',
  'error.c',
  'metadata.c',
  'model-file.c',
  'model.c',
  'names.c',
  'palette.c',
  'recipe.c',
  'safetensors.c',
  'save.c',
)

model_sources = files(
  'dataset-file.c',
  'dataset.c',
  'metadata.c',
  'model-file.c',
  'model.c',
  'names.c',
  'recipe.c',
  'safetensors.c',
)

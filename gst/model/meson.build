model_sources = files(
  'dataset.c',
  'levels.c',
  'looks.c',
  'metadata.c',
  'model.c',
  'names.c',
  'network.c',
  'recipe.c',
  'safetensors.c',
  'shipped.c',
)

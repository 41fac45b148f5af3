model_sources = files('error.c', 'recipe.c')

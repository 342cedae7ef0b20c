"""A network as a classifier of new images: its recipe, its file, and estimators."""

"""Which model runs on which cards. Nothing here starts a model."""

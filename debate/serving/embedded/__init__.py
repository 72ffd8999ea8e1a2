"""Serving a model inside this process, with transformers."""

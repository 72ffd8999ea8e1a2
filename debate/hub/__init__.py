"""A run as a dataset: exporting it, uploading it, and turning it back into a run."""

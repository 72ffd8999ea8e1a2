"""Everything between a request and a model's reply."""

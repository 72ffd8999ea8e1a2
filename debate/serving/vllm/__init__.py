"""vLLM servers that we start, watch and stop."""

"""The run folder: one SQLite file that holds calls, pins, pairings and results."""

"""Planning and playing a tournament of debates."""

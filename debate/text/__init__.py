"""Counting, cutting and hashing text."""

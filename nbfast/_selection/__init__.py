"""Searching for a subset of attributes, and what the search returns."""

"""Neighbors within a radius: `index` searches a tree, and `_window.pyx` a single column."""

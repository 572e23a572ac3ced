"""Every pair of rows, with no tree: for short tables, and for taking columns out of a subset."""

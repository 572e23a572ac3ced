"""The public functions that need no scikit-learn."""

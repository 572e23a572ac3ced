"""The scikit-learn estimators. Importing scikit-learn is slow, so the package loads these on first use."""

"""`evaluate`: a whole fit inside each fold, the decisions that it makes, and how far its score holds."""

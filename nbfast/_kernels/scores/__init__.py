"""The integers behind a criterion: votes and twins; and the AUC of any scores."""

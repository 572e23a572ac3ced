"""The integers behind a criterion: votes, ranked pairs and twins."""

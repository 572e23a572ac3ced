"""The soft method: blocks of standardised rows, their log score, a ranking of the columns, and votes."""

"""Rows that a search has not seen: how they are split off, scored, and made to calibrate votes."""

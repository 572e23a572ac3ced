"""The paper's method: counts of the neighbors within a radius, the criteria on them, and their votes."""

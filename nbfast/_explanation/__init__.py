"""Why a model gives its answers: each column's contributions, and each row's nearest voters."""

from nbfast._base.arrays import Floats

def sorted_auc(
    positives: Floats,
    negatives: Floats,
    positive_weights: Floats | None = None,
    negative_weights: Floats | None = None,
) -> float: ...

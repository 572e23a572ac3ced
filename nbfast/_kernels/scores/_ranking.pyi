from nbfast._base.arrays import Floats, Ints, Longs

def count_wins(counts: Ints, all_totals: Ints, labels: Ints) -> Longs: ...
def sorted_auc(
    positives: Floats,
    negatives: Floats,
    positive_weights: Floats | None = None,
    negative_weights: Floats | None = None,
) -> float: ...

"""Select columns on two data sets that come with scikit-learn."""

from sklearn.datasets import load_breast_cancer, load_wine

import nbfast

nbfast.show_config()
for title, load in (("Wine", load_wine), ("Breast cancer", load_breast_cancer)):
    X, y = load(return_X_y=True, as_frame=True)
    print(f"\n{title}: {len(X)} rows, {X.shape[1]} columns")
    for method in ("soft", "radius"):
        print(f"\nmethod={method!r}", nbfast.select_features(X, y, method=method), sep="\n")

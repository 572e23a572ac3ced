import numpy as np
import pandas as pd
import pytest
from generated_sparse import cell_types
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

import nbfast

anndata = pytest.importorskip("anndata")
pytestmark = pytest.mark.filterwarnings("ignore:.*chained_assignment")  # anndata's views, under pandas 3
X, Y = cell_types(0, 400, 300, [5, 3, 2], n_markers=2)
GENES, TYPES = [f"gene{j}" for j in range(300)], np.array(["B", "NK", "T"])[Y]
DONORS, MARKERS = np.arange(400) % 20, {f"gene{j}" for j in range(6)}


@pytest.fixture(params=[sparse.csr_matrix, sparse.csc_array, np.array])
def cells(request):
    obs = {"type": pd.Categorical(TYPES), "donor": DONORS, "size": X[:, 0] + np.sin(np.arange(400))}
    obs = pd.DataFrame(obs, [f"cell{i}" for i in range(400)])
    return anndata.AnnData(request.param(X), obs, pd.DataFrame(index=GENES))


def test_a_selection_has_the_genes_names_and_takes_columns_of_obs(cells):
    found = nbfast.select_features(cells, "type", groups="donor", n_features_to_select=6)
    expected = nbfast.select_features(X, TYPES, groups=DONORS, n_features_to_select=6)
    assert set(found.names) == MARKERS and found.features == expected.features
    assert found.score == pytest.approx(expected.score, abs=1e-5)
    assert set(nbfast.select_features(cells[50:], cells.obs["type"][50:], max_features=6).names) == MARKERS
    assert nbfast.select_features(cells[:, :8], "type", method="radius").names[0] in MARKERS


def test_a_model_finds_its_genes_by_name(cells, tmp_path):
    nbfast.NeighborhoodModel(n_features_to_select=6).fit(cells, "type", groups="donor").save(tmp_path / "m")
    model = nbfast.NeighborhoodModel.load(tmp_path / "m")
    assert model.feature_names_in_.tolist() == GENES and set(model.get_feature_names_out()) == MARKERS
    expected = model.predict_proba(pd.DataFrame(X, columns=GENES))
    assert_allclose(model.predict_proba(cells[:, GENES[20::-1]]), expected)
    assert model.score(cells, "type") > 0.85 and model.transform(cells).shape == (400, 6)
    with pytest.raises(ValueError, match=r"lacks the column.*gene0"):
        model.predict(cells[:, 1:])
    assert nbfast.NeighborhoodRegressor().fit(cells, "size").selection_.names[0] == "gene0"


@pytest.mark.parametrize(
    "selector", [nbfast.NeighborhoodSelector(max_features=6), nbfast.RelevanceSelector()]
)
def test_selectors_give_the_matrix_of_their_genes(cells, selector):
    kept = selector.fit_transform(cells, "type")
    assert sparse.issparse(kept) == sparse.issparse(cells.X)
    assert_array_equal(sparse.csr_array(kept).toarray(), X[:, selector.get_support()])
    with pytest.raises(ValueError, match="feature names"):
        selector.transform(cells[:, ::-1])


@pytest.mark.parametrize("options", [{}, {"cv": GroupKFold(2)}, {"estimator": LogisticRegression()}])
def test_evaluate(cells, options):
    result = nbfast.evaluate(cells, "type", groups="donor", n_features_to_select=6, **{"cv": 2} | options)
    assert result.held_out_score > 0.9 and result.names == tuple(GENES)


def test_covariates_are_columns_of_obs_or_genes(cells):
    named = nbfast.relevance(cells, "type", covariates=["size"], groups="donor")
    given = nbfast.relevance(X, TYPES, covariates=cells.obs[["size"]], groups=DONORS)
    assert_allclose(named.p_values, given.p_values)
    assert 0 not in nbfast.relevance(cells, "type", covariates="gene0").features


def test_errors_name_their_cause(cells):
    with pytest.raises(ValueError, match=r"y names 'celltype', which is no column of .*obs.*'type', 'donor'"):
        nbfast.select_features(cells, "celltype")
    with pytest.raises(ValueError, match="covariates names 'age'"):
        nbfast.relevance(cells, "type", covariates=["size", "age"])
    with pytest.raises(ValueError, match="another order"):
        nbfast.select_features(cells, cells.obs["type"][::-1])
    with pytest.raises(ValueError, match="no matrix in X"):
        nbfast.select_features(anndata.AnnData(obs=cells.obs, var=cells.var), "type")
    cells.var_names = ["twice", *GENES[1:-1], "twice"]
    with pytest.raises(ValueError, match="var_names_make_unique"):
        nbfast.NeighborhoodModel(n_features_to_select=2).fit(cells, "type")


@pytest.mark.parametrize("container", [sparse.csr_matrix, np.array])
def test_a_file_that_is_backed_stays_open(container, tmp_path):
    cells = anndata.AnnData(container(X), {"type": Y})
    cells.obs.index, cells.var.index = cells.obs_names.astype(object), cells.var_names.astype(object)
    cells.write_h5ad(tmp_path / "cells.h5ad")  # some versions can write no other text
    backed = anndata.read_h5ad(tmp_path / "cells.h5ad", backed="r")
    assert set(nbfast.select_features(backed, "type", n_features_to_select=6).features) == set(range(6))
    assert backed.file.is_open
    with pytest.raises(ValueError, match="to_memory"):
        nbfast.select_features(backed[:300], "type")
    backed.file.close()

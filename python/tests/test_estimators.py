import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import reprocs

METHODS = ["adaptive", "norst", "reprocs", "reprocs-cpca", "s-reprocs"]


def checks_that_ignore_time(estimator):
    if not isinstance(estimator, reprocs.AnomalyDetector):
        return {}
    reason = "a row's score depends on the rows before it"
    return {"check_methods_sample_order_invariance": reason, "check_methods_subset_invariance": reason}


@parametrize_with_checks(
    [*map(reprocs.RobustPCA, METHODS), reprocs.Imputer(), reprocs.AnomalyDetector()],
    expected_failed_checks=checks_that_ignore_time,
)
def test_scikit_learns_own(estimator, check):
    check(estimator)


def test_robust_pca_of_damaged_rows_is_pca_of_the_truth(plant):
    ours, theirs = reprocs.RobustPCA().fit(plant.rows), PCA(3).fit(plant.truth)
    assert ours.n_components_ == 3
    assert_allclose(ours.components_ @ ours.components_.T, np.eye(3), atol=1e-12)
    assert_allclose(ours.components_.T @ ours.components_, theirs.components_.T @ theirs.components_, atol=0.005)
    assert_allclose(ours.explained_variance_, theirs.explained_variance_, rtol=0.3)
    assert_allclose(ours.mean_, theirs.mean_, atol=0.4)
    assert_allclose(ours.inverse_transform(ours.transform(plant.rows)), plant.truth, atol=5 * plant.noise)


@pytest.mark.parametrize("method", METHODS)
def test_partial_fit_in_any_pieces_is_one_fit(plant, method):
    pieces = reprocs.RobustPCA(method)
    for piece in np.split(plant.rows, [1, 2, 30, 31, 450]):
        pieces = pickle.loads(pickle.dumps(pieces.partial_fit(piece)))
    whole = reprocs.RobustPCA(method).fit(plant.rows)
    assert_array_equal(pieces.components_, whole.components_)
    assert_array_equal(pieces.transform(plant.rows), whole.transform(plant.rows))


def test_a_pipeline_keeps_the_labels(plant):
    pipeline = make_pipeline(reprocs.Imputer(), reprocs.RobustPCA(), LinearRegression()).set_output(transform="pandas")
    pipeline = clone(pipeline).fit(plant.frame[:600], plant.truth[:600, 0])
    assert pipeline.score(plant.frame[600:], plant.truth[600:, 0]) > 0.999
    coefficients = pipeline[:-1].transform(plant.frame[600:])
    assert list(coefficients.columns) == ["robustpca0", "robustpca1", "robustpca2"]
    pd.testing.assert_index_equal(coefficients.index, plant.frame.index[600:])


def test_imputer_fills_even_a_single_later_row(plant):
    imputer = reprocs.Imputer().fit(plant.frame[:609])
    filled = imputer.transform(plant.frame[609:610].astype("Float64"))
    assert filled.loc[plant.frame.index[609], "pump11"] == pytest.approx(plant.truth[609, 11], abs=5 * plant.noise)


@pytest.mark.parametrize("contamination", ["auto", "threshold"])
def test_anomaly_detector_tells_a_fault_from_normal_rows(plant, contamination):
    labels = reprocs.AnomalyDetector(contamination=contamination).fit(plant.rows[:390]).predict(plant.rows[420:])
    assert (labels[85:140] == -1).all()
    assert np.mean(np.r_[labels[:80], labels[220:]] == 1) > 0.9


@pytest.mark.parametrize("estimator", [reprocs.RobustPCA(), reprocs.Imputer(), reprocs.AnomalyDetector()])
def test_bad_input_leaves_an_estimator_as_it_was(plant, estimator):
    numbered = pd.DataFrame(plant.rows)
    use = getattr(estimator.fit(numbered), "transform", None) or estimator.score_samples
    before = use(numbered)
    with pytest.raises(ValueError, match="infinite"):
        estimator.fit(np.full((9, 4), np.inf))
    with pytest.raises(ValueError, match="same order"):
        use(numbered.iloc[:, ::-1])
    assert_array_equal(use(numbered), before)


@pytest.mark.parametrize("split", [reprocs.decompose, reprocs.alt_proj])
def test_a_whole_table_is_split(split):
    random = np.random.default_rng(2)
    truth = random.normal(size=(400, 2)) @ random.normal(size=(2, 60))
    outliers = 20.0 * (random.random(truth.shape) < 0.02)
    frame = pd.DataFrame(truth + outliers, index=range(100, 500)).add_prefix("s")
    parts = pickle.loads(pickle.dumps(split(frame)))
    pd.testing.assert_frame_equal(parts.low_rank, frame - outliers, atol=1e-6)
    assert_array_equal(parts.sparse != 0, outliers != 0)

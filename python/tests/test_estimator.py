"""What scikit-learn's users expect, and the posterior."""

import json
import pickle

import arviz
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp
from scipy.stats import multivariate_normal
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks
from stickbreak import DirichletProcessMixture


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@parametrize_with_checks([DirichletProcessMixture()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_the_truth_is_found(model, truth, centres):
    assert (model.n_clusters_, model.converged_) == (3, True)
    assert_array_equal(model.labels_, truth)
    assert model.probabilities_.min() > 0.99
    assert_allclose(model.weights_, [0.5, 0.3, 0.2], atol=0.01)
    assert_allclose(model.means_, centres, atol=0.5)
    assert_allclose(model.covariances_, [4 * np.eye(3)] * 3, atol=1)


@pytest.mark.parametrize(("family", "shape"), [("diag", (3, 3)), ("spherical", (3,))])
def test_covariances_have_the_shapes_of_gaussian_mixture(fit, points, family, shape):
    covariances = fit(points, covariance_type=family).covariances_
    assert covariances.shape == shape
    assert_allclose(covariances, 4, atol=1)


def test_scores_are_those_of_the_components(model, points):
    rows = np.linspace(points[0], points[-1], 50)
    parts = zip(*model.components_[1:], strict=True)
    joint = np.array([np.log(w) + multivariate_normal(m, c).logpdf(rows) for w, m, c in parts]).T
    density = logsumexp(joint, axis=1)
    assert_allclose(model.score_samples(rows), density, rtol=1e-4)
    assert model.score(rows) == pytest.approx(density.mean(), rel=1e-4)
    assert_allclose(model.predict_proba(rows), np.exp(joint - density[:, None]), atol=1e-3)
    assert_array_equal(model.predict(rows), joint.argmax(axis=1))


def test_a_cluster_has_the_moments_of_its_components_together(tmp_path):
    components = [
        {"weight": weight, "cluster": cluster, "mean": [mean], "covariance": [[1.0]]}
        for weight, cluster, mean in [(0.6, 0, 0.0), (0.2, 0, 2.0), (0.2, 1, 9.0)]
    ]
    header = {"format": 1, "family": "full", "columns": ["x1"], "named": False, "redundant": []}
    path = tmp_path / "model.json"
    path.write_text(json.dumps(header | {"clusters": 2, "components": components}))
    model = DirichletProcessMixture.load(path)
    assert_allclose(model.weights_, [0.8, 0.2])
    assert_allclose(model.means_, [[0.5], [9]])
    assert_allclose(model.covariances_, [[[1.75]], [[1]]])
    assert_array_equal(model.components_.clusters, [0, 0, 1])


def test_samples_follow_the_model(model):
    rows, clusters = model.sample(20_000)
    assert_allclose(np.bincount(clusters) / 20_000, model.weights_, atol=0.02)
    assert_allclose(rows[clusters == 2].mean(axis=0), model.means_[2], atol=0.2)
    assert_array_equal(model.sample(20_000)[0], rows)


def test_it_clones_and_pickles_in_a_pipeline(model, points, truth):
    pipeline = make_pipeline(StandardScaler(), clone(model))
    assert_array_equal(pipeline.fit_predict(points), truth)
    restored = pickle.loads(pickle.dumps(pipeline))
    assert_array_equal(restored.score_samples(points), pipeline.score_samples(points))
    assert restored[-1].report_ == pipeline[-1].report_


def test_the_seed_decides_the_result_and_the_threads_do_not(fit, model, points):
    for n_jobs in (1, 3, -1):
        assert_array_equal(fit(points, n_jobs=n_jobs).trace_["alpha"], model.trace_["alpha"])
    other = DirichletProcessMixture(random_state=np.random.RandomState(0)).fit(points)
    assert other.trace_["alpha"][0, 0] != model.trace_["alpha"][0, 0]


def test_arviz_reads_the_trace(model):
    assert model.trace_["alpha"].shape == (4, model.n_iter_)
    ours = {row["name"]: row["r_hat"] for row in model.summary_["diagnostics"]}
    assert float(arviz.rhat(model.trace_, var_names=["alpha"])["alpha"]) == pytest.approx(
        ours["alpha"]
    )


def test_the_posterior_of_the_number_of_clusters(model):
    assert model.n_clusters_posterior_[3] > 0.9
    assert sum(model.n_clusters_posterior_.values()) == pytest.approx(1)


def test_short_chains_warn_and_their_draws_can_be_kept(fit, points):
    with pytest.warns(ConvergenceWarning):
        model = fit(points, max_iter=np.int64(3), n_init=2, save_draws=True)
    assert (model.converged_, model.draws_.shape) == (False, (6, 1000))


def test_the_learned_prior_can_be_fixed(fit, model, points, truth):
    prior = {field: np.array(value) for field, value in model.summary_["prior"].items()}
    fixed = fit(points, prior=prior)
    assert_array_equal(fixed.labels_, truth)
    assert_allclose(fixed.trace_["alpha"], prior["alpha"])


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"n_init": 0}, "n_init: must be from 1 to 256, not 0"),
        ({"max_iter": -1}, "max_iter: invalid value"),
        ({"covariance_type": "tied"}, "covariance_type: unknown variant `tied`, expected one of"),
        ({"weight_concentration_prior": np.nan}, "weight_concentration_prior: nan"),
        ({"prior": {"alpha": 1}}, "the prior: `mean` is missing"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"random_state": -1}, "random_state"),
    ],
)
def test_an_impossible_parameter_is_named(points, parameters, message):
    with pytest.raises(ValueError, match=message):
        DirichletProcessMixture(**parameters).fit(points)

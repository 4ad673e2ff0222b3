"""The scikit-learn estimator."""

from __future__ import annotations

import json
import os
import warnings
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _native, _settings
from ._progress import progress_line
from ._report import Report
from ._table import Table, as_table

SPARSE_HINT = "Sparse input is taken as word counts; for other values set covariance_type."


class Components(NamedTuple):
    """The mixture's own components, by falling weight. One or more make up each cluster."""

    clusters: NDArray[np.int32]
    """Each one's cluster; -1 for a background that spans several."""
    weights: NDArray[np.float64]
    means: NDArray[np.float64]
    covariances: NDArray[np.float64] | None


class DirichletProcessMixture(ClusterMixin, BaseEstimator):
    """Finds the clusters in data, and their number, by sampling the exact posterior.

    It takes arrays, pandas and polars frames, and sparse counts. NaN marks a missing cell.
    No parameter needs tuning.

    Parameters
    ----------
    n_components : int, optional
        The most atoms that are active in a sweep. It is no limit on the number of clusters: the
        posterior is the same for any value. By default it adapts.
    covariance_type : {"full", "diag", "spherical", "multinomial"}, optional
        The family of the components. By default "full", or "multinomial" for sparse input.
    weight_concentration_prior : float, optional
        Fixes the concentration α. By default it is learned.
    prior : dict, optional
        Fixes the whole prior, in the data's own units and the form of ``summary_["prior"]``.
    n_init : int, default=4
        Chains, each from a start of its own.
    max_iter : int, optional
        Draws kept per chain. By default the chains run until they converge, up to a cap.
    burn_in : int, optional
        Sweeps discarded after the warm-up. By default it is automatic.
    sampler : {"blocked", "crp"}, default="blocked"
        The parallel sampler, or the serial reference.
    init_params : {"warm", "one", "random"}, optional
        Where chains start. By default "warm", or "random" for the "crp" sampler.
    dense : bool, default=False
        Score every point against every active atom in every sweep.
    split_merge : bool, default=True
        Propose splits and merges.
    save_draws : bool, default=False
        Keep every draw's labels, in ``draws_``.
    random_state : int or RandomState, optional
        An integer gives the same result as the command line's ``--seed``, for any ``n_jobs``.
    n_jobs : int, optional
        Threads. By default, one for each core.
    verbose : int, default=0
        If not 0, show progress on standard error.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Each row's cluster, from 0 by falling size; -1 for a row with no usable value.
    probabilities_ : ndarray of shape (n_samples,)
        The probability of that cluster.
    n_clusters_ : int
        The number of clusters reported.
    weights_ : ndarray of shape (n_clusters,)
        Each cluster's share.
    means_ : ndarray of shape (n_clusters, n_features)
        Each cluster's mean; for counts, its words' probabilities.
    covariances_ : ndarray or None
        Each cluster's covariance, shaped as in ``GaussianMixture``. None for counts.
    components_ : Components
        The same for the components, which define the density.
    n_clusters_posterior_ : dict
        The posterior probability of each number of clusters.
    converged_ : bool
        Whether the chains agree and the clusters are well estimated.
    n_iter_ : int
        Draws kept per chain.
    summary_ : dict
        The content of ``summary.json``: intervals, diagnostics and the prior that was learned.
    trace_ : dict of ndarray of shape (n_init, n_iter_)
        The draws of quantities that do not depend on labels, as ArviZ takes them.
    draws_ : ndarray of shape (n_init * n_iter_, n_samples) or None
        With ``save_draws``, the raw labels.
    report_ : Report
        The content of ``report.html``, which a notebook displays.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of shape (n_features,)
        The columns' names, if a frame gave them.
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        covariance_type: str | None = None,
        weight_concentration_prior: float | None = None,
        prior: dict[str, Any] | None = None,
        n_init: int = 4,
        max_iter: int | None = None,
        burn_in: int | None = None,
        sampler: str = "blocked",
        init_params: str | None = None,
        dense: bool = False,
        split_merge: bool = True,
        save_draws: bool = False,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.n_components = n_components
        self.covariance_type = covariance_type
        self.weight_concentration_prior = weight_concentration_prior
        self.prior = prior
        self.n_init = n_init
        self.max_iter = max_iter
        self.burn_in = burn_in
        self.sampler = sampler
        self.init_params = init_params
        self.dense = dense
        self.split_merge = split_merge
        self.save_draws = save_draws
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(
        self, X: Any, y: object = None, *, vocabulary: Iterable[str] | None = None
    ) -> DirichletProcessMixture:
        """Cluster the rows of `X`. `vocabulary` names the words of counts, and `y` is ignored."""
        settings, threads = _settings.to_json(self.get_params()), _settings.threads(self.n_jobs)
        table = as_table(X)
        validate_data(self, X, skip_check_array=True)
        given = getattr(self, "feature_names_in_", None) if vocabulary is None else vocabulary
        names = None if given is None else [str(name) for name in given]
        try:
            with progress_line(shown=bool(self.verbose)) as progress:
                fitted = _native.fit(table, names, settings, threads, progress)
        except ValueError as error:
            if issparse(X) and self.covariance_type is None and "whole count" in str(error):
                raise ValueError(f"{error}. {SPARSE_HINT}") from None
            raise _settings.reworded(error) from None

        self._adopt(fitted["model"])
        self.labels_, self.probabilities_ = fitted["labels"], fitted["probabilities"]
        self.trace_, self.draws_ = fitted["trace"], fitted["draws"]
        self.report_ = Report(fitted["report"])
        self.summary_: dict[str, Any] = json.loads(fitted["summary"])
        # Only a fit knows which clusters the rows of a background went to.
        details = self.summary_["cluster_details"]
        self.weights_ = np.array([cluster["weight"]["value"] for cluster in details])
        self.n_clusters_posterior_: dict[int, float] = {
            int(number): share for number, share in self.summary_["clusters_posterior"].items()
        }
        self.n_iter_: int = self.summary_["sweeps"]
        self.converged_: bool = self.summary_["converged"]
        if not self.converged_:
            warnings.warn(self.summary_["verdict"], ConvergenceWarning, stacklevel=2)
        return self

    def predict(self, X: Any) -> NDArray[np.int32]:
        """Each row's most probable cluster; -1 for a row with no usable value."""
        table, threads = self._prepare(X)
        return self._model.predict(table, threads)[0]

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Each row's probability of each cluster."""
        table, threads = self._prepare(X)
        return self._model.probabilities(table, threads)

    def score_samples(self, X: Any) -> NDArray[np.float64]:
        """The log density of the cells that each row has."""
        table, threads = self._prepare(X)
        return self._model.predict(table, threads)[1]

    def score(self, X: Any, y: object = None) -> float:
        """The rows' mean log density. `y` is ignored."""
        return float(self.score_samples(X).mean())

    def sample(
        self, n_samples: int = 1, *, document_length: int = 100
    ) -> tuple[NDArray[np.float64] | csr_array, NDArray[np.int32]]:
        """New rows, and their clusters. Counts come as sparse documents of `document_length`."""
        check_is_fitted(self)
        rows = _settings.whole(n_samples, "n_samples", 1)
        seed, threads = _settings.seed(self.random_state), _settings.threads(self.n_jobs)
        if self._model.family != "multinomial":
            return self._model.sample_points(rows, seed, threads)
        length = _settings.whole(document_length, "document_length", 0)
        counts, clusters = self._model.sample_documents(rows, length, seed, threads)
        return csr_array(counts, shape=(rows, self.n_features_in_)), clusters

    def telling_words(self, count: int = 10) -> list[list[str]]:
        """For counts, the words that most set each cluster apart from the whole corpus."""
        check_is_fitted(self)
        if self._model.family != "multinomial":
            raise ValueError("only a model of counts has telling words")
        return self._model.telling_words(_settings.whole(count, "count", 1))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the command line's `model.json`. An older file is replaced whole or not at all."""
        check_is_fitted(self)
        target = Path(path).resolve()
        with TemporaryDirectory(dir=target.parent) as folder:
            staged = Path(folder, target.name)
            staged.write_text(self._model.to_json(), encoding="utf-8", newline="\n")
            staged.replace(target)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> DirichletProcessMixture:
        """Read a `model.json`. It predicts, scores and samples, but holds no labels or draws."""
        try:
            model = _native.Model(Path(path).read_text(encoding="utf-8"))
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None
        loaded = cls(covariance_type=model.family)
        loaded._adopt(model)
        if model.names is not None:
            loaded.feature_names_in_ = np.array(model.names, dtype=object)
        return loaded

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        counts = self.covariance_type == "multinomial"
        tags.input_tags.allow_nan = not counts
        tags.input_tags.positive_only = counts
        # The tag promises any sparse values, and by default they must be counts.
        tags.input_tags.sparse = self.covariance_type is not None
        return tags

    def _adopt(self, model: _native.Model) -> None:
        self._model = model
        self.weights_, self.means_, self.covariances_ = model.clusters()
        self.n_clusters_, self.n_features_in_ = self.means_.shape
        clusters, moments = model.components()
        self.components_ = Components(clusters, *moments)

    def _prepare(self, X: Any) -> tuple[Table, int]:
        check_is_fitted(self)
        table = as_table(X)
        validate_data(self, X, reset=False, skip_check_array=True)
        return table, _settings.threads(self.n_jobs)

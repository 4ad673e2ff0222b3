"""The tools that are compared. To add one, put it in `TOOLS`."""

import time
import warnings
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass
from io import StringIO
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import BayesianGaussianMixture, GaussianMixture

from .fits import DENSE, fit, sweep_seconds
from .lab import Lab
from .timing import seconds_of, timed
from .workloads import Dataset, Workload

warnings.simplefilter("ignore", ConvergenceWarning)


class Tool(Protocol):
    name: str
    most_rows: int | None
    """A slow tool clusters no more rows than this."""
    most_step_rows: int | None
    """Nor are its steps timed on more than this."""

    def cluster(self, lab: Lab, data: Dataset) -> tuple[float, NDArray[Any]]:
        """The seconds from the file to the labels, and the labels."""

    def step_seconds(self, lab: Lab, data: Dataset) -> float:
        """One sweep or iteration, with the true number of clusters."""


@dataclass
class Sampler:
    """`stickbreak fit`, with some options."""

    name: str
    options: tuple[object, ...] = ()
    length: tuple[object, ...] = ()
    """Options that limit a whole fit."""
    most_rows: int | None = None
    most_step_rows: int | None = None
    step_sweeps: int = 16

    def cluster(self, lab: Lab, data: Dataset) -> tuple[float, NDArray[Any]]:
        result = fit(lab.binary, data, *self.options, *self.length)
        return result.seconds, result.labels

    def step_seconds(self, lab: Lab, data: Dataset) -> float:
        return sweep_seconds(lab.binary, data, *self.options, sweeps=self.step_sweeps)


@dataclass
class Estimator:
    """A scikit-learn mixture or k-means, told the true number of clusters."""

    name: str
    make: Callable[[Workload], Any]
    most_rows: int | None = None
    most_step_rows: int | None = 50_000

    def cluster(self, lab: Lab, data: Dataset) -> tuple[float, NDArray[Any]]:
        estimator = self.make(data.workload).set_params(random_state=0)
        return timed(lambda: estimator.fit_predict(data.points()))

    def step_seconds(self, lab: Lab, data: Dataset) -> float:
        estimator = self.make(data.workload).set_params(tol=0, random_state=0)
        if isinstance(estimator, KMeans):
            # Its log costs a pass of its own, so time enough iterations to hide the set-up.
            estimator.set_params(init="random", n_init=1, max_iter=100)
            return seconds_of(estimator.fit, data.points()) / int(estimator.n_iter_)
        estimator.set_params(init_params="random_from_data", max_iter=4)
        with redirect_stdout(IterationClock()) as clock:
            estimator.set_params(verbose=1, verbose_interval=1).fit(data.points())
        return float(np.median(np.diff(clock.times)))


class IterationClock(StringIO):
    """Notes when a mixture logs each iteration."""

    def __init__(self) -> None:
        super().__init__()
        self.times: list[float] = []

    def write(self, text: str) -> int:
        if "Iteration" in text:
            self.times.append(time.perf_counter())
        return len(text)


DEFAULT = Sampler("Stickbreak", step_sweeps=300)
DENSE_SAMPLER = Sampler("Stickbreak, dense", DENSE)
REFERENCE = Sampler(
    "Stickbreak, CRP reference",
    ("--sampler", "crp"),
    length=("--chains", 1, "--burn-in", 100, "--sweeps", 30),
    most_rows=10_000,
    most_step_rows=10_000,
)
EM = Estimator("GaussianMixture", lambda w: GaussianMixture(w.clusters, covariance_type=w.family))
VARIATIONAL = Estimator(
    "BayesianGaussianMixture",
    lambda w: BayesianGaussianMixture(n_components=w.clusters, covariance_type=w.family),
    most_rows=10_000,
)
TOOLS: list[Tool] = [
    DEFAULT,
    DENSE_SAMPLER,
    REFERENCE,
    Estimator("KMeans", lambda w: KMeans(w.clusters), most_step_rows=200_000),
    EM,
    VARIATIONAL,
]

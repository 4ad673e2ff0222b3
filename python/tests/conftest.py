import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import csr_array
from stickbreak import DirichletProcessMixture

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def cli():
    """Runs the command, and returns what it printed."""
    binary = os.environ.get("STICKBREAK", ROOT / "target/release/stickbreak")
    return lambda *arguments: subprocess.check_output([binary, *map(str, arguments)], text=True)


@pytest.fixture(scope="session")
def truth():
    return np.repeat([0, 1, 2], [500, 300, 200])


@pytest.fixture(scope="session")
def centres():
    return np.array([[20.0, 20, 20], [50, 20, 60], [20, 60, 90]])


@pytest.fixture(scope="session")
def points(truth, centres):
    points = centres[truth] + np.random.default_rng(0).normal(0, 2, (len(truth), 3))
    points.flags.writeable = False
    return points


@pytest.fixture(scope="session")
def counts(truth):
    """Documents in which cluster k favours the words from 10k to 10k + 9."""
    favoured = np.arange(30) // 10 == truth[:, None]
    return csr_array(np.random.default_rng(0).poisson(np.where(favoured, 3, 0.1)))


@pytest.fixture(scope="session")
def fit():
    return lambda X, **parameters: DirichletProcessMixture(random_state=0, **parameters).fit(X)


@pytest.fixture(scope="session")
def model(fit, points):
    return fit(points)

"""The estimator's parameters, as the Rust side takes them."""

import json
from numbers import Integral
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from sklearn.utils import check_random_state, check_scalar

# Each setting of the library, and the parameter that holds it.
PARAMETERS = {
    "truncation": "n_components",
    "family": "covariance_type",
    "alpha": "weight_concentration_prior",
    "prior": "prior",
    "chains": "n_init",
    "sweeps": "max_iter",
    "burn_in": "burn_in",
    "sampler": "sampler",
    "init": "init_params",
    "dense": "dense",
    "split_merge": "split_merge",
    "save_draws": "save_draws",
}
MOST_THREADS = 4096


def to_json(parameters: dict[str, Any]) -> str:
    settings = {setting: _plain(name, parameters[name]) for setting, name in PARAMETERS.items()}
    # scikit-learn allows 1, but a point needs a second atom to move to.
    if settings["truncation"] == 1:
        settings["truncation"] = 2
    return json.dumps(settings | {"seed": seed(parameters["random_state"])})


def _plain(name: str, value: object) -> object:
    """`value` with lists and Python's numbers in place of NumPy's."""
    try:
        return json.loads(json.dumps(value, allow_nan=False, default=lambda array: array.tolist()))
    except (AttributeError, ValueError):
        raise ValueError(f"{name}: {value!r} is not a possible value") from None


def reworded(error: ValueError) -> ValueError:
    """`error`, naming the parameter where the library names its setting."""
    setting, colon, problem = str(error).partition(": ")
    return ValueError(PARAMETERS.get(setting, setting) + colon + problem)


def seed(random_state: int | np.random.RandomState | None) -> int:
    """An integer is the seed itself, so that it means the same as on the command line."""
    if isinstance(random_state, Integral):
        return whole(random_state, "random_state", 0, 2**64 - 1)
    return int(check_random_state(random_state).randint(2**31 - 1))


def threads(n_jobs: int | None) -> int:
    """0 stands for every core."""
    if n_jobs is None:
        return 0
    return int(effective_n_jobs(whole(n_jobs, "n_jobs", -MOST_THREADS, MOST_THREADS)))


def whole(value: object, name: str, least: int, most: int = 2**32 - 1) -> int:
    return int(check_scalar(value, name, Integral, min_val=least, max_val=most))

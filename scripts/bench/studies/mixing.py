"""Effective samples per second, of one settled chain."""

import warnings

import pandas as pd
from matplotlib.figure import Figure

from ..fits import fit, one_chain
from ..lab import Lab
from ..plots import bar_panels
from ..tools import DEFAULT, DENSE_SAMPLER, REFERENCE
from ..workloads import WORKLOADS

with warnings.catch_warnings():
    warnings.simplefilter("ignore", FutureWarning)
    import arviz

QUANTITIES = ("log_joint", "largest_share")
# Where spare atoms last long, one chain's estimate is off by a factor of ten either way.
CHAINS = 4
SAMPLERS = (DEFAULT, DENSE_SAMPLER, REFERENCE)
# Each sampler's draws: what a few seconds buy. The reference can only afford the small workload.
SWEEPS = {
    "small": (3000, 3000, 1000),
    "main": (3000, 500),
    "wide": (3000, 200),
    "overlap": (1500, 1500),
}


def measure(lab: Lab) -> pd.DataFrame:
    rows = []
    for name, lengths in SWEEPS.items():
        data = lab.simulate(WORKLOADS[name])
        for sampler, length in zip(SAMPLERS, lengths, strict=False):
            sweeps = 100 if lab.quick else length
            options = (*sampler.options, *one_chain(sweeps, burn_in=20))
            seconds = samples = 0.0
            for seed in range(1 if lab.quick else CHAINS):
                trace = fit(lab.binary, data, *options, "--seed", seed).trace
                seconds += trace["seconds"].diff().mean() * sweeps
                samples += min(effective_samples(trace[quantity]) for quantity in QUANTITIES)
            rows.append(
                {
                    "workload": name,
                    "tool": sampler.name,
                    "rows": data.workload.rows,
                    "sweeps": sweeps,
                    "seconds": seconds,
                    "effective_samples": samples,
                    "effective_samples_per_second": samples / seconds,
                }
            )
    return pd.DataFrame(rows)


def effective_samples(draws: pd.Series) -> float:
    """ArviZ's bulk estimate, but no more than the draws, and none for a chain that never moved."""
    if draws.nunique() == 1:
        return 0.0
    return min(float(arviz.ess(draws.to_numpy()[None, :])), len(draws))


def plot(table: pd.DataFrame) -> Figure:
    value = "effective_samples_per_second"
    return bar_panels("Mixing: more is better", table, "workload", value, f"{{{value}:,.1f}}")

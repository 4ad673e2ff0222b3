"""The Python package: its fit against the command's, and its predict against scikit-learn's."""

import pandas as pd
from matplotlib.figure import Figure

from ..binary import Failure
from ..fits import fit
from ..lab import Lab
from ..plots import bar_panels
from ..timing import seconds_of
from ..tools import EM
from ..workloads import MAIN


def measure(lab: Lab) -> pd.DataFrame:
    try:
        from stickbreak import DirichletProcessMixture
    except ImportError:
        raise Failure("this study needs the Python package: `pip install ./python`") from None

    data = lab.simulate(MAIN)
    points = data.points()
    ours = DirichletProcessMixture(random_state=0)
    # The cost of predicting does not depend on how many rows were fitted.
    theirs = EM.make(MAIN).set_params(random_state=0).fit(points[:10_000])
    rows = [
        ("fit", "Stickbreak", lab.median(lambda: seconds_of(lambda: ours.fit(data.points())))),
        ("fit", "command line", lab.median(lambda: fit(lab.binary, data).seconds)),
        ("predict", "Stickbreak", lab.median(seconds_of, ours.predict, points)),
        ("predict", EM.name, lab.median(seconds_of, theirs.predict, points)),
    ]
    table = pd.DataFrame(rows, columns=["job", "tool", "seconds"])
    other = table.groupby("job")["seconds"].transform("last")
    return table.assign(rows=len(points), speedup=other / table["seconds"])


def plot(table: pd.DataFrame) -> Figure:
    title = f"From Python: {table['rows'].max():,} rows"
    return bar_panels(title, table, "job", "seconds", "{seconds:.3g} s")

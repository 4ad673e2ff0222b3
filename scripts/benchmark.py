"""Measures Stickbreak on this machine, beside other tools. See docs/benchmarks.md."""

import argparse
import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from bench import record
from bench.binary import DEFAULT_BINARY, ROOT, Binary, Failure
from bench.lab import Lab
from bench.studies import STUDIES


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("studies", nargs="*", metavar="STUDY", help=f"{', '.join(STUDIES)} (default: all)")
    add("--quick", action="store_true", help="small data: shows only that everything runs")
    add("--output", type=Path, metavar="DIR", help="default: results, or target/quick-results")
    add("--binary", type=Path, default=DEFAULT_BINARY, metavar="FILE", help="the build to time")
    add("--mpi-binary", type=Path, metavar="FILE", help="a build with MPI, for the ranks study")
    add("--ranks", type=int, nargs="+", metavar="R", help="default: from 1 to the number of cores")
    arguments = parser.parse_args()
    if unknown := set(arguments.studies) - set(STUDIES):
        parser.error(f"no study is called {min(unknown)}; choose from {', '.join(STUDIES)}")
    if arguments.ranks and min(arguments.ranks) < 1:
        parser.error("--ranks must be 1 or more")
    if (arguments.ranks or "ranks" in arguments.studies) and not arguments.mpi_binary:
        parser.error("varying the ranks needs --mpi-binary")
    return arguments


def run(name: str, lab: Lab, output: Path) -> None:
    print(f"\n{name}", flush=True)
    began = time.perf_counter()
    table = STUDIES[name].measure(lab)
    print(table.to_string(index=False, float_format="{:.4g}".format, na_rep=""), flush=True)
    table.to_csv(output / f"{name}.csv", index=False, float_format="%.5g")
    STUDIES[name].plot(table).savefig(output / f"{name}.png", dpi=110)
    record.add(output / "record.json", name, time.perf_counter() - began, lab.binary)


def main() -> None:
    arguments = parse_arguments()
    names = arguments.studies or [s for s in STUDIES if s != "ranks" or arguments.mpi_binary]
    output = arguments.output or ROOT / ("target/quick-results" if arguments.quick else "results")
    if "OPENBLAS_CORETYPE" in os.environ:
        print("warning: OPENBLAS_CORETYPE is set, which may slow scikit-learn", file=sys.stderr)
    with TemporaryDirectory() as scratch:
        mpi_binary = arguments.mpi_binary and Binary(arguments.mpi_binary)
        lab = Lab(
            Binary(arguments.binary), Path(scratch), arguments.quick, mpi_binary, arguments.ranks
        )
        output.mkdir(parents=True, exist_ok=True)
        for name in names:
            run(name, lab, output)
    print(f"\nThe results are in {output}.")


if __name__ == "__main__":
    try:
        main()
    except (Failure, OSError) as error:
        sys.exit(f"error: {error}")

"""record.json: the hardware, versions and command behind each study's files."""

import json
import os
import platform
import shlex
import sys
from datetime import date
from importlib.metadata import version
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_info

from .binary import ROOT, Binary, Failure, output_of
from .lab import core_counts

PACKAGES = ("arviz", "numpy", "pandas", "scikit-learn", "scipy")


def add(path: Path, study: str, seconds: float, binary: Binary) -> None:
    """Enters `study` under this run, and takes it out of any earlier one."""
    this = {
        "date": date.today().isoformat(),
        "command": shlex.join(["python", *sys.argv]),
        "hardware": hardware(),
        "versions": versions(binary),
    }
    runs = json.loads(path.read_bytes()) if path.exists() else []
    for run in runs:
        run["seconds"].pop(study, None)
    if not runs or any(runs[-1][key] != value for key, value in this.items()):
        runs.append(this | {"seconds": {}})
    runs[-1]["seconds"][study] = round(seconds, 1)
    path.write_text(json.dumps([run for run in runs if run["seconds"]], indent=2) + "\n")


def hardware() -> dict[str, Any]:
    cpu = Path("/proc/cpuinfo")
    lines = cpu.read_text().splitlines() if cpu.exists() else []
    facts = {key.strip(): value.strip() for key, _, value in (s.partition(":") for s in lines)}
    flags = facts.get("flags", facts.get("Features", "")).split()
    return {
        "processor": facts.get("model name", platform.processor()),
        "vectors": [flag for flag in ("avx512f", "avx2", "asimd") if flag in flags],
        "cores": core_counts()[-1],
        "memory_gb": round(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 1e9, 1),
        "system": f"{platform.system()} {platform.machine()}",
    }


def versions(binary: Binary) -> dict[str, Any]:
    blas = (pool for pool in threadpool_info() if pool["user_api"] == "blas")
    return {
        "stickbreak": binary.run("--version").split()[-1],
        "commit": answer("git", "-C", ROOT, "rev-parse", "--short", "HEAD"),
        "rustc": answer("rustc", "--version"),
        "python": platform.python_version(),
        **{package: version(package) for package in PACKAGES},
        "blas": sorted(
            {f"{b['internal_api']} {b['version']} {b.get('architecture')}" for b in blas}
        ),
    }


def answer(*command: object) -> str | None:
    try:
        return output_of(*command).strip()
    except (Failure, OSError):
        return None

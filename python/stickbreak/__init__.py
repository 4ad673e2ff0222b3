"""Exact, fast Dirichlet-process mixture clustering."""

from importlib.metadata import version

from ._mixture import Components, DirichletProcessMixture
from ._report import Report

__all__ = ["Components", "DirichletProcessMixture", "Report"]
__version__ = version("stickbreak")

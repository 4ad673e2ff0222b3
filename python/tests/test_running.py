"""Threads, signals and progress."""

import multiprocessing
import signal
import subprocess
import sys
import threading

import pytest
from stickbreak import DirichletProcessMixture

ENDLESS_FIT = """
import numpy as np
from stickbreak import DirichletProcessMixture
X = np.random.default_rng(0).normal(size=(2000, 2))
DirichletProcessMixture(burn_in=10**8, verbose=1).fit(X)"""
# Only there so that a hang fails.
PATIENCE = 120


def test_progress_shows_and_ctrl_c_ends_the_fit():
    with subprocess.Popen(
        [sys.executable, "-c", ENDLESS_FIT], stderr=subprocess.PIPE, text=True
    ) as child:
        try:
            assert any(line.startswith("sampling ") for line in child.stderr)
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=PATIENCE)[1].endswith("KeyboardInterrupt\n")
        finally:
            child.kill()


def test_other_threads_run_during_a_fit(points, monkeypatch):
    """The fit cannot end until another thread has run, after it began."""
    began, answered = threading.Event(), threading.Event()

    class Terminal:
        def write(self, text):
            began.set()
            if answered.is_set():
                raise InterruptedError

        def flush(self):
            pass

    monkeypatch.setattr(sys, "stderr", Terminal())
    threading.Thread(target=lambda: began.wait(PATIENCE) and answered.set(), daemon=True).start()
    with pytest.raises(InterruptedError):
        DirichletProcessMixture(burn_in=10**8, verbose=1).fit(points)


def test_a_fit_is_silent_by_default(fit, points, capfd):
    fit(points)
    assert capfd.readouterr() == ("", "")


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_can_fit(model, points):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        labels = pool.apply_async(model.fit_predict, [points]).get(PATIENCE)
    assert list(labels) == list(model.labels_)

"""The package and the command agree."""

from io import StringIO

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import mmread
from stickbreak import DirichletProcessMixture


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("name", "read", "shape"),
    [
        ("points.npy", np.load, ["--columns", 4]),
        ("counts.mtx", mmread, ["--columns", 50, "--family", "multinomial", "--length", 10]),
    ],
)
def test_the_same_seed_gives_the_same_labels_and_model(cli, tmp_path, name, read, shape):
    data, out = tmp_path / name, tmp_path / "out"
    cli("simulate", "-o", data, "--rows", 5000, "--clusters", 5, "--separation", 3, *shape)
    cli("fit", data, "-o", out, "--seed", 7)
    model = DirichletProcessMixture(random_state=7).fit(read(data))
    assert_array_equal(model.labels_, pd.read_csv(out / "labels.csv")["cluster"])
    model.save(tmp_path / "model.json")
    assert (tmp_path / "model.json").read_bytes() == (out / "model.json").read_bytes()


def test_each_reads_the_model_of_the_other(cli, fit, points, truth, tmp_path):
    frame, table = pd.DataFrame(points, columns=["a", "b", "é"]), tmp_path / "table.csv"
    frame.to_csv(table, index=False)
    cli("fit", table, "-o", tmp_path / "out")
    loaded = DirichletProcessMixture.load(tmp_path / "out/model.json")
    assert list(loaded.feature_names_in_) == list(frame)
    assert_array_equal(loaded.predict(frame), truth)

    model = fit(frame)
    model.save(tmp_path / "ours.json")
    printed = pd.read_csv(StringIO(cli("predict", tmp_path / "ours.json", table)))
    assert_allclose(printed["log_density"], model.score_samples(frame), atol=1e-3)


def test_a_broken_model_is_refused(tmp_path):
    (tmp_path / "model.json").write_text("{}")
    with pytest.raises(ValueError, match=r"model\.json: not a Stickbreak model"):
        DirichletProcessMixture.load(tmp_path / "model.json")

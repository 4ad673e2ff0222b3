"""Arrays, frames, sparse counts and missing cells."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from stickbreak import DirichletProcessMixture

NAMES = ["a", "b", "c"]
LAYOUTS = {
    "fortran": np.asfortranarray,
    "reversed": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "pandas": lambda X: pd.DataFrame(dict(enumerate(X.T))),
}
COPIED_LAYOUTS = {
    "big-endian": lambda X: X.astype(">f8"),
    "unaligned": lambda X: np.frombuffer(b"0" + X.tobytes(), offset=1).reshape(X.shape),
    "objects": lambda X: X.astype(object),
    "lists": np.ndarray.tolist,
}


@pytest.mark.parametrize(
    "code", ["f2", "f4", "g", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "?"]
)
def test_any_number_type_is_read_exactly(model, points, code):
    X = points.astype(code)
    assert_array_equal(model.score_samples(X), model.score_samples(X.astype(float)))


@pytest.mark.parametrize("layout", LAYOUTS | COPIED_LAYOUTS)
def test_any_layout_gives_the_same_fit(fit, model, points, layout):
    assert_array_equal(fit((LAYOUTS | COPIED_LAYOUTS)[layout](points)).means_, model.means_)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_python_makes_no_copy(model, points, layout):
    X = LAYOUTS[layout](np.tile(points, (200, 1)))
    tracemalloc.start()
    model.predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200 * points.nbytes / 10


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_frames_keep_their_names(fit, points, truth, frame):
    X = frame({"a": points[:, 0], "b": points[:, 1].astype("f4"), "c": points[:, 2].astype("i2")})
    model = fit(X)
    assert list(model.feature_names_in_) == model.summary_["columns"] == NAMES
    assert_array_equal(model.predict(X), truth)
    with pytest.raises(ValueError, match="same order"):
        model.predict(X[NAMES[::-1]])


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("cells", [["1", "x"], np.array([0, 1], dtype="datetime64[ms]")])
def test_a_column_that_is_not_numbers_is_named(fit, frame, cells):
    with pytest.raises(ValueError, match=r"column b holds .*, not numbers"):
        fit(frame({"a": [1.0, 2.0], "b": cells}))


def test_rows_are_judged_by_the_cells_that_they_have(fit, points, truth):
    X = points.copy()
    X[::5, 0] = X[0] = np.nan
    assert_array_equal(fit(X).labels_, [-1, *truth[1:]])


@pytest.mark.filterwarnings("ignore:X has feature names")
def test_nulls_and_masks_are_missing_cells(model):
    columns = {"a": [20, None], "b": [None, 60.5], "c": [True, None]}
    plain = np.array([[20, np.nan, 1], [np.nan, 60.5, np.nan]])
    masked = np.ma.array(np.nan_to_num(plain), mask=np.isnan(plain))
    for X in (pl.DataFrame(columns), pd.DataFrame(columns).convert_dtypes(), masked):
        assert_array_equal(model.score_samples(X), model.score_samples(plain))


def test_an_infinite_cell_is_placed(fit, points):
    X = pd.DataFrame(points, columns=NAMES, copy=True)
    X.loc[6, "b"] = np.inf
    with pytest.raises(ValueError, match="row 7, column b: the value is infinite"):
        fit(X)


@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array])
def test_sparse_counts_are_documents(fit, counts, truth, form):
    model = fit(form(counts))
    assert_array_equal(model.labels_, truth)
    assert_allclose(model.means_[0, :10].sum(), 30 / 32, atol=0.01)
    assert model.covariances_ is None


def test_unsorted_and_repeated_entries_are_summed_in_a_copy(fit, counts):
    model = fit(counts)
    messy = sparse.csr_array((np.ones(3, "f4"), [25, 2, 25], [0, 3]), shape=(1, 30))
    assert_array_equal(model.score_samples(messy), model.score_samples(messy.toarray()))
    assert list(messy.indices) == [25, 2, 25]


def test_documents_have_telling_words_and_can_be_sampled(counts):
    words = [f"{'abc'[word // 10]}{word}" for word in range(30)]
    model = DirichletProcessMixture(random_state=0).fit(counts, vocabulary=words)
    assert [{word[0] for word in top} for top in model.telling_words(5)] == [{"a"}, {"b"}, {"c"}]
    documents, clusters = model.sample(50, document_length=40)
    assert_array_equal(documents.sum(axis=1), 40)
    assert_array_equal(model.predict(documents), clusters)


def test_sparse_fractions_need_a_gaussian_family(fit, points, truth):
    with pytest.raises(
        ValueError, match=r"row 1, column x1: .* not a whole count.*covariance_type"
    ):
        fit(sparse.csr_array(points))
    assert_array_equal(fit(sparse.csr_array(points), covariance_type="diag").labels_, truth)

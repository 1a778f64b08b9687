"""scikit-learn's conventions, and the caller's state."""

import random
from functools import partial

import numpy as np
import pandas as pd
import pytest
import torch
from pandas.testing import assert_frame_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from tabdae import Imputer, fill


class Transformer(Imputer):
    """The checks would call `predict(X)`, but ours needs the name of a column."""

    predict = predict_proba = property()


@pytest.mark.filterwarnings("ignore:gaps are left empty")
@parametrize_with_checks([Transformer("fast", random_state=0)])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_it_is_a_step_of_a_pipeline_that_labels_reordered_columns_rightly(fish):
    inputs, target = fish.holed[["length", "eggs"]].head(300), fish.new["weight"].head(300)
    pipeline = make_pipeline(Imputer("fast", random_state=0), LinearRegression())
    pipeline = clone(pipeline).set_output(transform="pandas").fit(inputs, target)
    assert pipeline.score(inputs, target) > 0.8
    assert pipeline[:-1].get_feature_names_out().tolist() == ["length", "eggs"]
    assert_frame_equal(pipeline[0].transform(inputs.iloc[:, ::-1]), pipeline[0].transform(inputs))


def test_fill_and_fit_transform_are_fit_then_transform(fish):
    holed, imputer = fish.holed.head(100), Imputer("fast", random_state=3)
    assert_frame_equal(clone(imputer).fit_transform(holed), imputer.fit(holed).transform(holed))
    assert_frame_equal(fill(holed, effort="fast", random_state=3), imputer.transform(holed, holed))


def test_an_unfitted_imputer_says_so():
    with pytest.raises(NotFittedError):
        Imputer().sample(pd.DataFrame())


def test_the_callers_random_state_is_left_alone(fish):
    def state():
        numpy = np.random.get_state()  # noqa: NPY002
        torch_state = (
            torch.get_rng_state().tolist(),
            torch.get_num_threads(),
            torch.is_grad_enabled(),
        )
        return random.getstate(), numpy[1].tolist(), numpy[2], torch_state

    before, holed = state(), fish.holed.head(60)
    Imputer("fast").fit(holed).sample(holed, 1, holed)
    assert state() == before


@pytest.mark.parametrize(
    "mode",
    [
        torch.no_grad,
        torch.inference_mode,
        partial(torch.autocast, "cpu"),
        partial(torch.device, "meta"),
    ],
)
def test_the_callers_torch_settings_change_no_fill(fish, mode):
    holed = fish.holed.head(60)
    expected = fill(holed, effort="fast", random_state=0)
    torch.set_default_dtype(torch.float64)
    try:
        with mode():
            filled = fill(holed, effort="fast", random_state=0)
        assert torch.get_default_dtype() == torch.float64
    finally:
        torch.set_default_dtype(torch.float32)
    assert_frame_equal(filled, expected)

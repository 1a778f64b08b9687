import math

import numpy as np
import pytest
import torch

from tabdae.dae.layout import Layout
from tabdae.model import fit_model
from tabdae.model.experts.autoencoder.architecture import Architecture
from tabdae.model.experts.autoencoder.basis import Basis
from tabdae.model.experts.autoencoder.gaussian import Gaussian, Moments
from tabdae.model.experts.autoencoder.loss import Loss
from tabdae.model.experts.autoencoder.network import Network
from tabdae.model.scaling import Scaling
from tabdae.schema import Schema, Variable

CPU = torch.device("cpu")
NAN = math.nan
NUMBERS = Schema(tuple(Variable(name, "continuous") for name in "abc"))
PRICES = Schema(tuple(Variable(name, "continuous") for name in "abcdefgh"))
MIXED = Schema(
    (Variable("x", "continuous"), Variable("k", "categorical", 2), Variable("m", "categorical", 3))
)
ARCHITECTURE = Architecture.choose(MIXED, blocks=2)
COVARIANCE = np.array([[1.0, 0.8, 0.5], [0.8, 1.0, 0.7], [0.5, 0.7, 1.0]])


def normal_rows(rows, seed=0):
    return np.random.default_rng(seed).multivariate_normal(np.zeros(3), COVARIANCE, rows)


def test_the_gaussians_guess_is_the_textbook_conditional_mean():
    moments = Moments(torch.zeros(3).double(), torch.tensor(np.linalg.inv(COVARIANCE)))
    values = torch.tensor([[2.0, NAN, NAN], [1.0, NAN, -1.0], [NAN, NAN, NAN]]).double()
    # (0.8, 0.7) times the inverse of [[1, 0.5], [0.5, 1]] is (0.6, 0.4).
    expected = [[2.0, 1.6, 1.0], [1.0, 0.2, -1.0], [0.0, 0.0, 0.0]]
    guess = Gaussian(Layout(NUMBERS, CPU), ARCHITECTURE).complete(moments, values)
    np.testing.assert_allclose(guess, expected, atol=1e-6)


def test_a_residual_is_a_cells_distance_from_its_conditional_mean_in_deviations():
    moments = Moments(torch.zeros(3).double(), torch.tensor(np.linalg.inv(COVARIANCE)))
    completed = torch.tensor([[1.0, 0.7, -1.0], [1.0, 0.2, -1.0]], dtype=torch.float64)
    # b is expected at 0.2, as above, with a variance of 1 - 0.6 * 0.8 - 0.4 * 0.7.
    np.testing.assert_allclose(
        moments.residuals(completed, 2)[:, 1], [0.5 / 0.24**0.5, 0], atol=1e-9
    )


def test_the_gaussian_is_recovered_where_gaps_depend_on_another_variable():
    values = normal_rows(4000)
    values[values[:, 0] > 0, 1] = NAN
    gaussian, generator = (
        Gaussian(Layout(NUMBERS, CPU), ARCHITECTURE),
        torch.Generator().manual_seed(0),
    )
    mean, precision = gaussian.fit(torch.tensor(values).float(), generator)
    np.testing.assert_allclose(mean, 0, atol=0.07)  # the present cells of b average -0.64
    np.testing.assert_allclose(precision.inverse(), COVARIANCE, atol=0.1)


def test_the_mean_of_a_skewed_variable_comes_back_without_bias():
    rng = np.random.default_rng(0)
    scaling = Scaling.fit(NUMBERS, np.exp(normal_rows(2000)))
    simulated = scaling.restore(0.5 + 0.8 * rng.normal(size=(200_000, 1))).mean(0)
    np.testing.assert_allclose(scaling.mean(np.array(0.5), np.array(0.8)), simulated, rtol=0.01)
    np.testing.assert_allclose(scaling.centre(simulated, np.array(0.8)), 0.5, atol=0.01)


@pytest.mark.parametrize("most_exact", [3, 2, 1])
def test_the_loss_covers_hidden_cells_and_never_a_missing_or_visible_one(monkeypatch, most_exact):
    """Where the chances are the labels' shares, a sampled softmax gives them exactly."""
    monkeypatch.setattr("tabdae.model.experts.autoencoder.loss._MOST_LABELS", most_exact)
    network = Network(Layout(MIXED, CPU), ARCHITECTURE)
    basis = Basis(
        torch.zeros(6),
        torch.eye(6),
        torch.tensor([[-9.0], [9.0]]),
        torch.zeros(1),
        torch.zeros(0),
        torch.zeros(0, dtype=int),
        torch.zeros(3, dtype=bool),
    )
    shares = torch.tensor([0.25, 0.75, 0.5, 0.25, 0.25])
    weights = network.initial_weights(basis, shares, 1, 8, torch.Generator())
    weights["output"].zero_()  # so each number is N(0, 1), and each label has its share
    table = torch.tensor([[2.0, 0, 0], [NAN, 1, 2], [5.0, NAN, 1]])
    hidden = torch.tensor([[True, True, False], [True, False, True], [False, True, False]])
    loss = Loss(network, shares, q=0.0, prunes=False)
    total = loss(weights, torch.tensor(-math.inf), *loss.examples(basis, table, hidden))
    assert total.item() == pytest.approx(2**2 / 2 + 2 * math.log(4))


def test_the_search_of_a_large_reference_finds_the_nearest_row():
    rows, queries = normal_rows(12_000), normal_rows(200, seed=1)
    model = fit_model(NUMBERS, rows[:200], "fast")
    reference, rows, queries = model.index(rows), model.scale(rows), model.scale(queries)
    _, found = reference.search(queries, np.full(200, -1))
    nearest = torch.cdist(torch.tensor(queries), torch.tensor(rows)).argmin(1)
    assert (found == nearest[:, None]).any(1).float().mean() > 0.97


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_training_on_cuda_repeats_and_is_as_good_as_on_the_cpu():
    rows = normal_rows(3000)
    rows[:, 1:] = np.column_stack([rows[:, 1] > 0, np.digitize(rows[:, 2], [-0.5, 0.5])])
    table, new = rows[:2000], rows[2000:]
    shown = MIXED.hide(new, np.array([True, False, False]))
    cpu, first, second = (
        fit_model(MIXED, table, device=d).fill(shown) for d in ["cpu", "cuda", "cuda"]
    )
    np.testing.assert_array_equal(first, second)
    assert np.std((first - new)[:, 0]) == pytest.approx(np.std((cpu - new)[:, 0]), rel=0.03)


@pytest.mark.parametrize("seed", range(4))
def test_the_gaussian_fits_columns_that_are_all_but_equal(seed):
    """As a day's opening, highest, lowest and closing prices are, over decades of growth."""
    generator, layout = np.random.default_rng(seed), Layout(PRICES, CPU)
    prices = generator.standard_t(5, (20_000, 1)) + generator.standard_t(2, (20_000, 8)) / 1000
    holed = torch.tensor(np.where(generator.random(prices.shape) < 0.1, NAN, prices)).float()
    gaussian = Gaussian(layout, ARCHITECTURE)
    guess = gaussian.complete(gaussian.fit(holed, torch.Generator().manual_seed(0)), holed)
    assert np.abs(guess.numpy() - prices)[holed.isnan()].mean() < 0.01

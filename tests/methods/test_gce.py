import math

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from tabdae.methods.gce import (
    box_cox_loss,
    flip_labels,
    generalized_cross_entropy,
    prune,
    recalibrate,
)

LOGITS = torch.randn(50, 4, generator=torch.Generator().manual_seed(0)) * 3
LABELS = torch.arange(50) % 4
ONE_HALF_NINE = np.log([[0.1, 0.9], [0.5, 0.5], [0.9, 0.1]])


def test_matches_values_worked_by_hand():
    losses = generalized_cross_entropy(ONE_HALF_NINE, [0, 0, 0])
    assert losses.tolist() == pytest.approx([1.143534, 0.549183, 0.101569], abs=1e-6)


@pytest.mark.parametrize("q", [0, 1e-300, 1e-44, 1e-12, 1e-6])
def test_becomes_cross_entropy_as_q_nears_zero(q):
    expected = F.cross_entropy(LOGITS, LABELS, reduction="none")
    torch.testing.assert_close(
        generalized_cross_entropy(LOGITS, LABELS, q), expected, rtol=1e-4, atol=0
    )


def test_is_symmetric_at_q_one():
    total = sum(generalized_cross_entropy(LOGITS, [label] * 50, q=1) for label in range(4))
    torch.testing.assert_close(total, torch.full((50,), 3.0))


@pytest.mark.parametrize("logit", [-1e4, -math.inf])
def test_an_impossible_label_costs_one_over_q_and_teaches_nothing(logit):
    logits = torch.tensor([logit, 0.0], requires_grad=True)
    loss = generalized_cross_entropy(logits, 0, q=0.5)
    loss.backward()
    assert loss.item() == 2
    assert logits.grad.tolist() == [0, 0]


def test_gradient_is_that_of_cross_entropy_times_p_to_the_q():
    logits = LOGITS.clone().requires_grad_()
    generalized_cross_entropy(logits, LABELS).sum().backward()
    p = LOGITS.softmax(1)
    expected = (p - F.one_hot(LABELS)) * p[range(50), LABELS, None] ** 0.7
    torch.testing.assert_close(logits.grad, expected)


def test_truncation_flattens_the_loss_of_the_samples_that_pruning_drops():
    losses = generalized_cross_entropy(ONE_HALF_NINE, [0, 0, 0], truncate=0.5)
    assert losses.tolist() == pytest.approx([0.549183, 0.549183, 0.101569], abs=1e-6)
    assert prune(ONE_HALF_NINE, [0, 0, 0], truncate=0.4).tolist() == [False, True, True]


def test_loss_does_not_branch_on_values():
    losses = torch.vmap(lambda log_p: box_cox_loss(log_p, 0.7, 0.5))(torch.tensor([0.1, 0.9]).log())
    assert losses.tolist() == pytest.approx([0.549183, 0.101569], abs=1e-6)


def test_recalibration_recovers_the_frequencies_of_the_labels():
    labels = torch.tensor([0] * 5 + [1] * 3 + [2] * 2)
    logits = torch.zeros(3, requires_grad=True)
    for _ in range(300):
        loss = generalized_cross_entropy(logits.expand(10, 3), labels).mean()
        logits = logits - 20 * torch.autograd.grad(loss, logits)[0]
    assert logits.softmax(0)[0] > 0.8
    assert recalibrate(logits, 0.7).softmax(0).tolist() == pytest.approx([0.5, 0.3, 0.2], abs=1e-3)


def test_noise_is_uniform_over_the_other_classes():
    labels = np.full(100_000, 2)
    noisy = flip_labels(labels, 5, 0.4, np.random.default_rng(0))
    assert np.bincount(noisy) / 100_000 == pytest.approx([0.1, 0.1, 0.6, 0.1, 0.1], abs=0.005)
    assert (labels == 2).all()


def test_noise_keeps_gaps_dtype_and_a_lone_class():
    generator = np.random.default_rng(0)
    noisy = flip_labels(np.float32([0, np.nan, 1]), 2, 1.0, generator)
    np.testing.assert_array_equal(noisy, np.float32([1, np.nan, 0]), strict=True)
    assert flip_labels([0, 0], 1, 1.0, generator).tolist() == [0, 0]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: generalized_cross_entropy(LOGITS, LABELS, q=1.5), "q must .* got 1.5"),
        (lambda: generalized_cross_entropy(LOGITS, LABELS, q=math.nan), "q must .* got nan"),
        (lambda: generalized_cross_entropy(LOGITS, LABELS, truncate=1), "truncate must"),
        (lambda: generalized_cross_entropy(LOGITS, LABELS[:7]), r"got \(50, 4\) and \(7,\)"),
        (lambda: generalized_cross_entropy(LOGITS, LABELS + 1), "from 0 to 3, got 4"),
        (lambda: generalized_cross_entropy(LOGITS, LABELS / 2), "whole numbers .* got 0.5"),
        (lambda: generalized_cross_entropy(LOGITS, ["a"] * 50), "must be numbers"),
        (lambda: recalibrate(LOGITS, 1), "q < 1, got 1"),
        (lambda: flip_labels([0], 2, 40, np.random.default_rng(0)), "rate .* got 40"),
        (lambda: flip_labels([2], 2, 0.1, np.random.default_rng(0)), "from 0 to 1, got 2"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()

import math

import numpy as np
import pytest
from scipy.special import erf, expit

from tabdae.methods.mean_field import MeanField, critical_weight_variance, deepest, verdict

CRITICAL = 1.760955
ACTIVATIONS = {
    "tanh": np.tanh,
    "erf": erf,
    "sigmoid": expit,
    "hardtanh": lambda u: u.clip(-1, 1),
    "softsign": lambda u: u / (1 + abs(u)),
    "arctan": np.arctan,
}


def figures(field):
    return (
        field.variance,
        field.correlation,
        field.chi,
        field.variance_depth,
        field.correlation_depth,
    )


@pytest.mark.parametrize(
    ("weight_variance", "dropout", "expected"),
    [
        (1.0, 0, (0.19359, 1, 0.75903, 1.74763, 3.62698)),
        (1.5, 0, (0.41804, 1, 0.93864, 1.68283, 15.7910)),
        (2.5, 0, (1.06396, 0.44680, 1.13352, 1.17987, 11.7956)),
        (4.0, 0, (2.19549, 0.16506, 1.34240, 0.87329, 6.98027)),
        (CRITICAL, 0.01, (0.58098, 0.76578, 1.00377, 1.51046, 14.4796)),
        (CRITICAL, 0.06, (0.64016, 0.47093, 1.02317, 1.45574, 6.17473)),
    ],
)
def test_matches_values_computed_independently(weight_variance, dropout, expected):
    assert figures(MeanField(weight_variance, 0.05, dropout)) == pytest.approx(expected, rel=5e-5)


def test_critical_point():
    field = deepest(0.05)
    assert field.weight_variance == pytest.approx(CRITICAL, abs=1e-6)
    assert figures(field) == pytest.approx((0.57005, 1, 1, 1.52110, math.inf), rel=5e-5)


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("bias_variance", [0, 1e-12, 0.3, 1e12])
def test_every_activation_has_a_critical_line(activation, bias_variance):
    field = deepest(bias_variance, activation=activation)
    assert (field.phase, field.trainable_depth) == ("critical", math.inf)


@pytest.mark.parametrize("step", [1e-3, 1e-5, 1e-7])
def test_depth_diverges_alike_on_both_sides_of_the_critical_point(step):
    below, above = (MeanField(critical_weight_variance(0.05) + s, 0.05) for s in (-step, step))
    assert (below.phase, above.phase) == ("ordered", "chaotic")
    assert above.correlation_depth == pytest.approx(below.correlation_depth, rel=0.01)


@pytest.mark.parametrize("weight_variance", [1e-9, 0.5, 3, 1e3, 1e8])
@pytest.mark.parametrize("dropout", [0, 0.2])
def test_erf_matches_its_closed_form_at_any_scale(weight_variance, dropout):
    field = MeanField(weight_variance, 0.1, dropout, "erf")
    q, c, gain = field.variance, field.correlation, weight_variance / (1 - dropout)

    def product(c):
        return 2 / math.pi * math.asin(2 * q * c / (1 + 2 * q))

    def slopes(c):
        return 4 / math.pi / math.sqrt((1 + 2 * q) ** 2 - (2 * q * c) ** 2)

    assert q == pytest.approx(gain * product(1) + 0.1)
    assert c == pytest.approx((weight_variance * product(c) + 0.1) / q, abs=1e-8)
    assert field.chi == pytest.approx(gain * slopes(1))
    assert field.variance_depth == pytest.approx(-1 / math.log(gain * slopes(1) / (1 + 2 * q)))
    assert field.correlation_depth == pytest.approx(-1 / math.log(weight_variance * slopes(c)))


def test_without_biases_a_weak_network_is_linear_and_a_strong_one_takes_signs():
    halving = 1 / math.log(2)
    assert figures(MeanField(0.5, 0)) == pytest.approx((0, 1, 0.5, halving, halving))
    assert figures(MeanField(1, 0)) == pytest.approx((0, 1, 1, math.inf, math.inf))
    assert figures(MeanField(0, 0)) == (0, 1, 0, 0, 0)
    strong = MeanField(1e12, 0)
    assert strong.correlation == 0
    assert strong.correlation_depth == pytest.approx(1 / math.log(math.pi / 2), rel=1e-4)


@pytest.mark.parametrize(
    "field",
    [
        MeanField(1.0, 0.05),
        MeanField(4.0, 0.3),
        MeanField(2.0, 0.1, dropout=0.2),
        MeanField(30.0, 0.1, 0.1, "sigmoid"),
        MeanField(3.0, 0.3, activation="hardtanh"),
        MeanField(3.0, 0.1, 0.1, "softsign"),
        MeanField(4.0, 0.5, activation="arctan"),
    ],
    ids=str,
)
def test_predicts_signal_and_gradient_of_a_wide_random_network(field):
    generator, phi = np.random.default_rng(0), ACTIVATIONS[field.activation]
    width, layers, settled, keep = 500, 70, 30, 1 - field.dropout
    # Shuffling one matrix gives each layer fresh weights at a fraction of the cost.
    weights = generator.normal(0, math.sqrt(field.weight_variance / width), (width, width))
    signals, slopes = [generator.normal(size=(8, width))], []
    for _ in range(layers):
        u, signs = signals[-1], generator.choice([-1, 1], width)
        mask = signs * (generator.random(u.shape) < keep) / keep
        slopes.append(mask * (phi(u + 1e-5) - phi(u - 1e-5)) / 2e-5)
        biases = generator.normal(0, math.sqrt(field.bias_variance), width)
        signals.append((mask * phi(u)) @ weights + biases)
    gradient = generator.normal(size=(8, width))
    for slope in reversed(slopes[settled:]):
        gradient = gradient @ weights.T * slope

    late = np.stack(signals[settled:])
    variance = np.mean(late**2)
    assert variance == pytest.approx(field.variance, rel=0.05)
    assert np.mean(late[:, :4] * late[:, 4:]) / variance == pytest.approx(
        field.correlation, abs=0.05
    )
    assert np.mean(gradient**2) ** (1 / (layers - settled)) == pytest.approx(field.chi, rel=0.03)


@pytest.mark.parametrize(("bias_variance", "dropout"), [(0.05, 0.01), (0, 0.1), (1, 0.5)])
def test_dropout_caps_the_depth_of_every_weight_variance(bias_variance, dropout):
    grid = [MeanField(w, bias_variance, dropout).trainable_depth for w in np.geomspace(0.1, 30, 25)]
    assert (
        max(grid) <= deepest(bias_variance, dropout).trainable_depth <= -6 / math.log(1 - dropout)
    )


def test_verdict_turns_at_six_correlation_depths():
    field = MeanField(1.0, 0.05)  # 6 × 3.627 = 21.8
    assert verdict(field, 21).trains
    assert not verdict(field, 22).trains
    assert str(verdict(field, 22)).endswith("Set the weight variance to 1.76, or use fewer layers.")
    assert "any depth" in str(verdict(deepest(0.05), 10**6))


@pytest.mark.parametrize(
    ("field", "layers", "dropout"),
    [
        (MeanField(4, 0.05), 10**7, 0),
        (MeanField(0, 0), 1, 0),
        (MeanField(0.5, 0.05, 0.06), 30, 0.06),
        (MeanField(CRITICAL, 0.05, 0.06), 80, 0.01),
        (MeanField(CRITICAL, 0.05, 0.06), 1000, 0),
    ],
)
def test_advice_works_as_printed(field, layers, dropout):
    answer = verdict(field, layers)
    printed = float(answer.message.split("variance to ")[1].split()[0].rstrip(",."))
    assert answer.mended == MeanField(printed, field.bias_variance, dropout)
    assert verdict(answer.mended, layers).trains


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: MeanField(2, 0, activation="relu"), "bounded .* does not apply to 'relu'"),
        (lambda: MeanField(-1, 0), "weight_variance .* got -1"),
        (lambda: MeanField("1", 0), "weight_variance .* got '1'"),
        (lambda: MeanField(1, math.nan), "bias_variance .* got nan"),
        (lambda: MeanField(1, 0, dropout=1), "dropout .* got 1"),
        (lambda: critical_weight_variance(math.inf), "bias_variance .* got inf"),
        (lambda: verdict(MeanField(1, 0), 0), "layers .* got 0"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()

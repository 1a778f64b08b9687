"""Work that is spared, or shared among cores, changes no result."""

import re
import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest
import torch

import tabdae
from tabdae.imputer import fitting, sampling
from tabdae.model import Reference, batching, plan, related_fitting
from tabdae.model.experts.autoencoder import architecture, training
from tabdae.model.experts.autoencoder.ensemble import mixture
from tabdae.model.experts.neighbours import index
from tabdae.table.encoder import Encoder

TRAINING = (
    r"sklearn\.tree|torch\._(dynamo|inductor)|faker|matplotlib|tabdae\.(.*\.)?("
    "fitting|structure|training|runner|optimisers|compiling|capturing|soap|loss|boosting|metric"
    r"|minimising|calibration|\w+_fitting|masks|\w+_search|grouping\.search)"
)


def counted(monkeypatch, owner, name):
    calls, method = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.append(given) or method(*given))
    return calls


@pytest.mark.parametrize(("gaussian_rows", "indexes"), [(10, 1), (4000, 2)])
def test_a_fill_encodes_once_and_indexes_again_only_after_a_refit(
    fish, monkeypatch, gaussian_rows, indexes
):
    monkeypatch.setattr(training, "FITTED_ROWS", gaussian_rows)
    holed, options = fish.holed[:80], {"effort": "fast", "random_state": 0}
    expected = tabdae.Imputer(**options).fit(holed, one_off=True).fill(holed, holed.copy())
    encoded = counted(monkeypatch, Encoder, "encode")
    built = counted(monkeypatch, Reference, "__init__")
    pd.testing.assert_frame_equal(tabdae.fill(holed, **options), expected, check_exact=True)
    assert (len(encoded), len(built)) == (1, indexes)


def test_a_table_with_no_gaps_comes_back_without_a_fit(fish, monkeypatch):
    monkeypatch.setattr(fitting, "fit", lambda *_: pytest.fail("training began"))
    filled = tabdae.fill(fish.table, missing=[-9])
    assert filled is not fish.table
    pd.testing.assert_frame_equal(filled, fish.table)
    np.testing.assert_array_equal(tabdae.fill(np.eye(3)), np.eye(3))
    with pytest.raises(ValueError, match="effort"):
        tabdae.fill(fish.table, effort="much")
    with pytest.raises(pytest.fail.Exception):
        tabdae.fill(fish.table, missing={"lake": ["Zug"]})


def test_fills_and_draws_do_not_depend_on_the_cores(fish, monkeypatch, request):
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    monkeypatch.setattr(batching, "_BATCH_CELLS", 1)
    monkeypatch.setattr(index, "_LIST", 400)
    imputer, results = fish.imputer, []
    lent = imputer.lend(fish.table)
    assert lent.similar.index.is_approximate
    for cores in (1, 2):
        torch.set_num_threads(cores)
        frames = imputer.fill(fish.holed, lent), *imputer.sample(fish.holed[:50], 2, lent)
        results.append(pd.concat(frames))
    pd.testing.assert_frame_equal(*results, rtol=1e-12, atol=1e-12)


def routes(rows=3000):
    """Only neighbours can tell `toll`, only the rows' order `depth`, and a line tells `double`."""
    rng = np.random.default_rng(0)
    route, x = rng.integers(150, size=rows), rng.normal(size=rows)
    table = pd.DataFrame(
        {
            "length": rng.normal(size=150)[route],
            "toll": rng.normal(size=150)[route],
            "depth": np.sin(np.arange(rows) / 20) + rng.normal(size=rows) / 20,
            "x": x,
            "double": 2 * x + rng.normal(size=rows),
        }
    )
    return table, table.mask((rng.random(table.shape) < 0.1) & (table.columns != "length"))


def test_in_a_long_table_only_the_columns_that_gain_consult_other_rows(monkeypatch):
    monkeypatch.setattr(plan, "_LONG", 1000)
    table, holed = routes()
    imputer = tabdae.Imputer("fast", random_state=0).fit(holed)
    experts = imputer.fitted_.model.experts
    for answered in (experts.related.roles.answered, experts.neighbours.answered):
        assert not {"x", "double"} & {*table.columns[answered]}
    aided, alone = imputer.fill(holed, holed), imputer.fill(holed)
    errors = (aided - table)[holed.isna()].std()
    assert errors["depth"] < 0.1
    assert errors["toll"] < 0.5 * (alone - table)[holed.isna()]["toll"].std()
    pd.testing.assert_frame_equal(aided[["x", "double"]], alone[["x", "double"]])
    for ends in zip(
        imputer.intervals(holed, reference=holed), imputer.intervals(holed), strict=True
    ):
        pd.testing.assert_series_equal(*(end["double"] for end in ends))


def test_related_rows_serve_without_any_neighbours(monkeypatch, tmp_path):
    monkeypatch.setattr(plan, "_LONG", 1000)
    table, holed = (frame[["depth", "x", "double"]] for frame in routes())
    tabdae.Imputer("fast", random_state=0).fit(holed).save(tmp_path / "model")
    imputer = tabdae.Imputer.load(tmp_path / "model")
    assert imputer.fitted_.model.experts.neighbours is None
    lent = imputer.lend(holed)
    for filled in (imputer.fill(holed, lent), *imputer.sample(holed, 1, lent)):
        assert (filled - table)[holed.isna()]["depth"].std() < 0.15


def test_a_series_serves_a_missing_row_even_if_validation_shows_no_gain(monkeypatch):
    """As where sensors read the same thing, and all fail together too rarely to be validated."""
    monkeypatch.setattr(plan, "_LONG", 1000)
    monkeypatch.setattr(related_fitting, "gaining", lambda trials, *_: np.zeros(3, bool))
    table, holed = (frame[["depth", "x", "double"]] for frame in routes())
    holed.loc[7::101] = np.nan
    filled = tabdae.fill(holed.assign(day=table.index), effort="fast", random_state=0)
    assert (filled - table)["depth"][7::101].std() < 0.15


def test_declared_keys_serve_every_column_of_a_long_table(monkeypatch):
    monkeypatch.setattr(plan, "_LONG", 1000)
    imputer = tabdae.Imputer("fast", time="row order", random_state=0).fit(routes()[1])
    assert imputer.fitted_.model.experts.related.roles.answered.all()


def test_draws_that_are_made_together_are_those_made_alone(fish):
    holed, fitted = fish.holed[:60], fish.imputer.fitted_
    (alone,) = sampling.copies(fitted, fitted.query(holed, fish.table), fitted.seed, [1])
    pd.testing.assert_frame_equal(fish.imputer.sample(holed, 2, fish.table)[1], alone, atol=1e-4)


def test_a_wide_variable_is_predicted_in_full_wherever_it_is_missing(monkeypatch):
    monkeypatch.setattr(architecture, "_JOINT_CATEGORIES", 4)
    generator = np.random.default_rng(0)
    table = pd.DataFrame({"x": generator.normal(size=90)})
    table["a"], table["b"] = (pd.qcut(table["x"], n).astype(str) for n in (6, 3))
    table = table.mask(generator.random((90, 3)) < 0.3)
    fitted = tabdae.Imputer("fast", random_state=0, group=None).fit(table).fitted_
    autoencoder = fitted.model.experts.autoencoder
    scaled = fitted.model.scale(fitted.query(table).values)
    (weights, basis), network = autoencoder._tensors, autoencoder.network
    assert network.gaussian.too_wide.tolist() == [1]
    features = network.read(basis, torch.tensor(scaled))[0]
    full = np.hstack(mixture(network, weights, basis, features, autoencoder.sharpness))
    meant = np.isnan(scaled)[:, [0, *fitted.model.schema.target_owners]]
    np.testing.assert_allclose(
        np.hstack(autoencoder.predict(scaled)[:3])[meant], full[meant], atol=1e-5
    )


def test_serving_imports_nothing_that_only_training_needs(fish, tmp_path):
    fish.imputer.save(model := tmp_path / "fish.tabdae")
    code = (
        "import sys, tabdae; tabdae.Imputer.load(sys.argv[1]).transform([{'length': 9.0}]); "
        "print(*sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code, model], capture_output=True, check=True)
    loaded = done.stdout.decode().split()
    assert "tabdae.model.experts.trees" in loaded
    assert not [name for name in loaded if re.fullmatch(TRAINING, name)]

"""What holds of every table."""

import pickle
import struct

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from tabdae import Imputer

CELLS = {
    "float64": st.floats(-1e100, 1e100),
    "float32": st.floats(-1e6, 1e6, width=32),
    "Int64": st.integers(-(2**62), 2**62),
    "UInt8": st.integers(0, 255),
    "boolean": st.booleans(),
    "str": st.sampled_from(["a", "B", "é", "NA", ""]),
    "category": st.sampled_from([10, 20, 30]),
    "datetime64[s]": st.dates(pd.Timestamp("1900").date(), pd.Timestamp("2100").date()).map(str),
}


@st.composite
def tables(draw):
    rows = draw(st.integers(1, 25))
    columns = {"anchor": pd.Series(np.sin(np.arange(rows) + 0.5))}
    for dtype in draw(st.lists(st.sampled_from(list(CELLS)), min_size=1, max_size=4, unique=True)):
        cells = st.lists(st.none() | CELLS[dtype], min_size=rows, max_size=rows)
        columns[dtype] = pd.Series(draw(cells), dtype=dtype)
    return pd.DataFrame(columns)


@pytest.mark.filterwarnings("ignore:gaps are left empty", "error::RuntimeWarning")
@settings(max_examples=15, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(table=tables())
def test_present_cells_and_dtypes_survive_and_so_does_a_saved_imputer(table, tmp_path):
    imputer = Imputer("fast", random_state=0).fit(table)
    filled, fillable = imputer.transform(table, table), imputer.summary()["filled"]
    for result in (filled, *imputer.sample(table, 1, table)):
        assert_frame_equal(result.mask(table.isna()), table, check_exact=True)
        assert result.loc[:, fillable.to_numpy()].notna().all(axis=None)
    imputer.save(tmp_path / "model")
    for copy in (Imputer.load(tmp_path / "model"), pickle.loads(pickle.dumps(imputer))):
        assert_frame_equal(copy.transform(table, table), filled, check_exact=True)
        assert_frame_equal(copy.intervals(table)[1], imputer.intervals(table)[1], check_exact=True)
        assert copy.get_params() == imputer.get_params()


def test_no_identifier_or_text_is_in_a_saved_or_pickled_imputer(fish, tmp_path):
    rng = np.random.default_rng(0)
    words = ["seen", "by", "the", "weir", "late", "in", "spring", "and", "let", "go", "again"]
    table = fish.holed.head(200).assign(
        owner=[f"planted{number}x" for number in range(200)],
        name=[f"planted{number // 4}z" for number in range(200)],
        ward=[f"planted{number % 3}w" for number in range(200)],
        patient_id=rng.permutation(200) + 987_654_000,
        note=[" ".join([*rng.choice(words, 8), f"secret{number}y"]) for number in range(200)],
    )
    imputer = Imputer("fast", random_state=0, exclude=["ward"], columns=["length"]).fit(table)
    imputer.transform(table, reference=table)
    imputer.save(tmp_path / "model")
    numbers = [struct.pack(form, 987_654_199) for form in "dq"]
    for stored in ((tmp_path / "model").read_bytes(), pickle.dumps(imputer)):
        assert b"weir" in stored  # so the search could succeed
        for planted in (b"planted", b"secret", b"987654", *numbers):
            assert planted not in stored


def test_a_truncated_damaged_foreign_or_newer_model_file_gets_a_clear_error(fish, tmp_path):
    path = tmp_path / "model"
    fish.imputer.save(path)
    whole = path.read_bytes()
    for content, message in [
        (whole[: len(whole) // 2], "cut short"),
        (pickle.dumps(fish.imputer), "not a tabdae imputer"),
        (whole.replace(rb"\"format\": 2", rb"\"format\": 9"), "has format 9"),
        (whole[:-9] + bytes([whole[-9] ^ 1]) + whole[-8:], "checksum does not match"),
        (whole.replace(b"Biel", b"Bial"), "checksum does not match"),
        (whole.replace(rb"\"format\": 2", rb"\"format\": 1"), "checksum does not match"),
    ]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match=message):
            Imputer.load(path)

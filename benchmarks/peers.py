"""The imputers that tabdae is measured against, each as a function from a frame to a frame."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer


def through_one_hot(holed: pd.DataFrame, imputer: Any) -> pd.DataFrame:
    """Fill with an imputer that takes numbers only, on standardised one-hot columns."""
    blocks = {
        name: pd.get_dummies(column, dtype=float).mask(column.isna(), axis=0)
        if column.dtype == "category"
        else column.to_frame()
        for name, column in holed.items()
    }
    wide = pd.concat(blocks, axis=1)
    mean, scale = wide.mean(), wide.std().replace(0, 1)
    wide[:] = imputer.fit_transform(((wide - mean) / scale).to_numpy())
    wide = wide * scale + mean
    return pd.DataFrame(
        {
            name: wide[name].idxmax(axis=1) if column.dtype == "category" else wide[name][name]
            for name, column in holed.items()
        }
    )


def iterative(holed: pd.DataFrame, seed: int) -> pd.DataFrame:
    return through_one_hot(holed, IterativeImputer(random_state=seed))


def knn(holed: pd.DataFrame, seed: int) -> pd.DataFrame:
    return through_one_hot(holed, KNNImputer())


def missforest(holed: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Stekhoven and Bühlmann's algorithm: 100 trees, 4 rounds, √columns features at a split."""
    categorical = (holed.dtypes == "category").to_numpy()
    missing = holed.isna().to_numpy()
    start = {
        name: column.fillna(column.mode()[0]).cat.codes if flag else column.fillna(column.mean())
        for (name, column), flag in zip(holed.items(), categorical, strict=True)
    }
    values = pd.DataFrame(start).to_numpy(float, copy=True)
    order = [j for j in np.argsort(missing.sum(0)) if missing[:, j].any()]
    for j in order * 4:
        kind = RandomForestClassifier if categorical[j] else RandomForestRegressor
        forest = kind(100, max_features="sqrt", random_state=seed)
        others, gaps = np.delete(values, j, axis=1), missing[:, j]
        values[gaps, j] = forest.fit(others[~gaps], values[~gaps, j]).predict(others[gaps])
    return pd.DataFrame(
        {
            name: column.cat.categories[values[:, j].astype(int)]
            if categorical[j]
            else values[:, j]
            for j, (name, column) in enumerate(holed.items())
        }
    )


def miceforest_kernel(holed: pd.DataFrame, seed: int) -> Any:
    """A fitted miceforest: 5 rounds, mean matching off."""
    import miceforest  # needs pandas below 3, so it lives in an environment of its own

    kernel = miceforest.ImputationKernel(holed, mean_match_candidates=0, random_state=seed)
    kernel.mice(5, num_threads=1)
    return kernel


def miceforest(holed: pd.DataFrame, seed: int) -> pd.DataFrame:
    plain = holed.set_axis([f"c{j}" for j in range(holed.shape[1])], axis=1)  # for LightGBM
    return miceforest_kernel(plain, seed).complete_data().set_axis(holed.columns, axis=1)


PEERS: dict[str, Callable[[pd.DataFrame, int], pd.DataFrame]] = {
    "Iterative": iterative,
    "KNN": knn,
    "miceforest": miceforest,
    "missForest": missforest,
}

"""Texts as counts of their words."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import CountVectorizer

# scikit-learn's own pattern takes a whole clause of Chinese, Japanese or Thai for one word, and
# cuts Hindi, Arabic and Hebrew at each vowel mark. On other text, this one gives the same words.
_UNSPACED = r"\u0e01-\u0e2e\u3041-\u30fa\u3400-\u9fff"
_MARKS = r"\u0300-\u036f\u05b0-\u05bd\u064b-\u065f\u0900-\u0963\u0981-\u0dff"
_LETTER = rf"[^\W{_UNSPACED}]"
_WORD = rf"[{_UNSPACED}]|{_LETTER}(?=[\w{_MARKS}]){_LETTER}*(?:[{_MARKS}]+{_LETTER}*)*"


def learn_words(
    texts: Sequence[str], stop_words: str | Collection[str] | None
) -> tuple[tuple[str, ...], csr_array]:
    """Every word of the texts in alphabetical order, and the counts: (texts, words)."""
    listed = stop_words if isinstance(stop_words, str | None) else list(stop_words)
    counter = CountVectorizer(token_pattern=_WORD, stop_words=listed, dtype=np.float32)
    if not any(map(counter.build_analyzer(), texts)):
        return (), csr_array((len(texts), 0), dtype=np.float32)
    counts = csr_array(counter.fit_transform(texts))
    return tuple(counter.get_feature_names_out()), counts


def count_words(texts: Sequence[str], vocabulary: Mapping[str, int]) -> csr_array:
    """The counts of the known words: (texts, words)."""
    if not texts:
        return csr_array((0, len(vocabulary)), dtype=np.float32)
    counter = CountVectorizer(token_pattern=_WORD, dtype=np.float32)
    counter.vocabulary_ = vocabulary  # given as an argument, it would be copied at every call
    return csr_array(counter.transform(texts))


def text_frequencies(counts: csr_array) -> np.ndarray:
    """In how many texts each word occurs: (words,)."""
    return np.bincount(counts.indices, minlength=counts.shape[1])

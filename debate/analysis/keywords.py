"""The content words of many texts at once."""

from importlib.resources import files

import polars as pl

from debate.text.words import UNSPACED

_LINES = files(__package__).joinpath("stopwords.txt").read_text(encoding="utf-8").splitlines()
STOPWORDS = frozenset(word for line in _LINES if not line.startswith("#") for word in line.split())

_FORMULA = (
    r"\bthis\s+house(?:\s+(?:believes|thinks|supports|opposes|regrets|prefers|hopes|predicts)\b|\b)"
    "|本(?:议|議)?院(?:认为|認為|相信|支持|反对|反對|将会|將會|将|將)?"
)
_LONGEST_FIRST = sorted(STOPWORDS, key=lambda word: (-len(word), word))
_UNSPACED_STOPWORDS = "|".join(word for word in _LONGEST_FIRST if not word.isascii())
_UNSPACED = rf"[[{UNSPACED}]&&[\p{{L}}\p{{M}}]]"
_WORD = r"[\p{L}\p{N}][\p{L}\p{M}\p{N}]*"


def content_words(texts: pl.DataFrame) -> pl.DataFrame:
    """Replaces the column `text` with `word`: one row for each lower-cased word, in order, that is
    neither a stopword nor part of "This House would".

    In a script without spaces, every two adjacent characters count as a word.
    """
    text = texts["text"].str.to_lowercase().str.replace_all(_FORMULA, " ")
    word = pl.col("word")
    wanted = ~word.is_in(_LONGEST_FIRST)
    if text.str.contains(_UNSPACED).any():
        text = _character_pairs(text)
        wanted &= ~word.str.contains(f"^{_UNSPACED}$")
    words = texts.drop("text").with_columns(word=text.str.extract_all(_WORD))
    return words.explode("word").drop_nulls("word").filter(wanted)


def _character_pairs(text: pl.Series) -> pl.Series:
    # Doubling each character around a space turns "ABC" into "A AB BC C".
    return (
        text.str.replace_all(_UNSPACED_STOPWORDS, " ")
        .str.replace_all(f"{_UNSPACED}+", " ${0} ")
        .str.replace_all(_UNSPACED, "${0} ${0}")
    )

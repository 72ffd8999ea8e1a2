import pytest
from hypothesis import given
from hypothesis import strategies as st

from debate.text.digest import digest
from debate.text.sentences import split_sentences
from debate.text.terminal import printable
from debate.text.words import count_words, first_words

MIXED = st.text("ab1.!?\"' \né中文。、のです")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("It's a well-known fact.", 4),
        ("Déjà vu, 한국어 말", 4),
        ("政府应该禁止广告。", 4),
        ("政府は広告を禁止すべきだ。", 7),
        ("AI 技术", 2),
    ],
)
def test_counts(text, words):
    assert count_words(text) == words


@given(MIXED, st.integers(0, 12))
def test_first_words_is_a_prefix_of_that_length(text, count):
    head = first_words(text, count)
    assert text.startswith(head)
    assert count_words(head) == min(count, count_words(text))


@given(MIXED)
def test_splitting_loses_nothing(text):
    sentences, rest = split_sentences(text)
    assert "".join(sentences) + rest == text


def test_abbreviations_numbers_and_quotes():
    text = 'Dr. Wu of the U.S. paid 3.5 euros. "Why?" 好。\n2. Next, e.g. this'
    assert split_sentences(text) == (
        ["Dr. Wu of the U.S. paid 3.5 euros.", ' "Why?"', " 好。"],
        "\n2. Next, e.g. this",
    )


def test_terminal_codes_are_defused():
    assert printable("a\x1b[2J\rb\n") == "a\ufffd[2J\ufffdb\n"


def test_the_digest_ignores_key_order_but_not_boundaries():
    assert digest({"a": 1, "b": 2}) == digest({"b": 2, "a": 1})
    assert digest("ab", "c") != digest("a", "bc")

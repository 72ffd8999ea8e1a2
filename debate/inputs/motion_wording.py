"""How tournaments write motions: shorthand, labels, info slides and rows that are no motion."""

import re
import unicodedata

from debate.text.sentences import split_sentences

_SHORTHAND = {
    "TH": "This House",
    "THB": "This House believes",
    "THBT": "This House believes that",
    "THO": "This House opposes",
    "THP": "This House prefers",
    "THR": "This House regrets",
    "THS": "This House supports",
    "THW": "This House would",
}
_SLIPS = {"TBHT": "THBT", "HBT": "THBT", "THWT": "THBT", "TWH": "THW", "TWS": "THW"}
_HOUSE_VERBS = "would|believes?|supports?|opposes?|prefers?|regrets?"
# Most of these letters also spell something else (a hormone, a hotel chain, "the 5 TH"), so they
# count only where a clause begins. THW and THBT count anywhere, in any case.
_ABBREVIATION = re.compile(
    rf"""(?: \b(?P<anywhere>(?i:THBT|THW) | TH(?=,?\ as\ |\ (?i:{_HOUSE_VERBS})\b))
           | (?:^|(?<=[,.:;?!)"\u201d])|(?<=[,.:;?!)"\u201d]\ ))(?P<clause>TH[BOPRS]?)
           | ^(?P<start>Th[brs]|th[brs]|{"|".join(_SLIPS)})
         )(?=[\ ,:(]|$):?""",
    re.VERBOSE,
)
_DOTTED = re.compile(r"\bT\.H\.(?:[BOPRSWT]\.){0,2}(?= )")
_DOUBLED = re.compile(rf"\bThis House(?: house| (?:would|believes that)(?= (?:{_HOUSE_VERBS}) ))")
_HOUSE = re.compile(r"\bthis house\b", re.IGNORECASE)
_POSITION = re.compile(r"\b(?:this house|should|would|must|ought)\b|^that\b|\?", re.IGNORECASE)

_ROUND = r"""(?:(?:open|novice|rookie|pre|e[sf]l)[\ -]*)*
    (?:r(?:ound|d)?\.?\ ?\d+|[ogqs]f|(?:(?:grand|semi|quarter|oct[oa])[\ -]?)?finals?|semis)"""
_LABEL = re.compile(
    rf"""^(?:[-*\u2022]\ |\(?\d{{1,4}}[.)]\ |\d{{1,4}}\u3001
           |(?:{_ROUND}|motion(?:\ \d+)?|topic)(?:\ ?:|\ [-\u2013]\ )\ ?)+""",
    re.IGNORECASE | re.VERBOSE,
)
_JUNK = re.compile(
    rf"""{_ROUND}|(?:debate\ )?(?:motion|topic|resolution)s?(?:\ \d+)?|辩题|論題
       |tb[acd]|n/?a|nan|none|null|unknown|\#\w+(?:/\w)?[!?]|\#n/a|https?://\S+|```\w*
       |this\ house(?:\ (?:{_HOUSE_VERBS}))?(?:\ that)?""",
    re.IGNORECASE | re.VERBOSE,
)

_INFO = r"(?:info(?:rmation)?[ -]?slide|info|context slide)"
INFO_LABEL = re.compile(rf"^[(\[]?(?:{_INFO}|slide|context) ?[:\uff1a] ?", re.IGNORECASE)
_INFO_AFTER = re.compile(rf" ?[(\[]{_INFO}[:.] ?(.+)[)\]]\.?$| {_INFO}: ?(.+)", re.IGNORECASE)
_INFO_NOTE = re.compile(rf" ?\((?:(?:see|with) )?{_INFO}(?: provided)?\)", re.IGNORECASE)
_MOTION_AFTER_INFO = re.compile(r"(?i:\bmotion: ?)|(?<=[.?!] )(?=This House\b)")
_QUOTED = re.compile(r'["\u201c]([^"\u201c\u201d]+|TH.+)["\u201d]')
_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff]")
_BELIEF = re.compile(r"^(?:this house believes |resolved[:,] )?(?:that )?")
_NUMBER_POINT = re.compile(r"(?<=\d)\.(?=\d)")
_STRAY_SLIDE_WORDS = 20


def tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


def parse_motion(cell: str, slide: str = "") -> tuple[str, str]:
    """The motion in full words, and its info slide. The motion is empty if there is none."""
    text = _LABEL.sub("", tidy(cell))
    if quoted := _QUOTED.fullmatch(text):
        text = quoted[1].strip()
    text, inline = _split_info(expand_shorthand(text))
    letters = sum(map(str.isalpha, text))
    if letters < 2 or text.endswith((":", "\uff1a")) or _JUNK.fullmatch(text.strip(" .()[]")):
        text = ""
    paragraphs = [INFO_LABEL.sub("", tidy(slide))]
    paragraphs += [inline] if inline not in paragraphs[0] else []
    return text, " ".join(p for p in paragraphs if _says_something(p))


def expand_shorthand(text: str) -> str:
    expanded = _ABBREVIATION.sub(_in_full, _DOTTED.sub(lambda m: m[0].replace(".", ""), text))
    if expanded == text:
        return text
    expanded = expanded.replace("House believes that that ", "House believes that ")
    return _DOUBLED.sub("This House", expanded)


def _in_full(found: re.Match[str]) -> str:
    letters = found[0].rstrip(":").upper()
    joined = found.string[: found.start()].endswith(tuple(",.:;"))
    return " " * joined + _SHORTHAND[_SLIPS.get(letters, letters)]


def _split_info(text: str) -> tuple[str, str]:
    if label := INFO_LABEL.match(text):
        info, *motion = _MOTION_AFTER_INFO.split(text[label.end() :], maxsplit=1)
        return "".join(motion), info.strip()
    text = _INFO_NOTE.sub("", text)
    if after := _INFO_AFTER.search(text):
        return text[: after.start()], after[1] or after[2]
    return text, ""


def _says_something(slide: str) -> bool:
    return any(map(str.isalnum, slide)) and not _JUNK.fullmatch(slide)


def names_the_house(text: str) -> bool:
    return bool(_HOUSE.search(text))


def reads_as_slide(text: str) -> bool:
    """Several sentences, none of which takes a position."""
    is_long = text.count(" ") >= _STRAY_SLIDE_WORDS
    return is_long and not _POSITION.search(text) and len(split_sentences(text)[0]) > 1


def repeat_key(text: str) -> str:
    """Equal for motions that differ only in case, spacing, punctuation or a leading "That"."""
    folded = _BELIEF.sub("", unicodedata.normalize("NFKC", text).casefold())
    return "".join(filter(_meaningful, _NUMBER_POINT.sub("point", folded)))


def _meaningful(character: str) -> bool:
    return character in "#%" or unicodedata.category(character)[0] not in "PZ"

"""What words on a screen mean for the gate. The words are data, in `devices/risky.toml`."""

import re
from functools import cache
from typing import Any

from phone_agent.config.files import device_data
from phone_agent.perception import amounts, wording
from phone_agent.perception.wording import Ignore

# In English words and in Chinese characters. Longer than the first, filled text may be a chat
# bubble; longer than the second, loose text is prose.
BRIEF_LABEL, LONGEST_LABEL = (3, 6), (7, 12)

_PRICE = r"(?:only |仅 ?)?¤(?: ¤)?(?: ?(?:per |a |每)?(?:month|mo|year|yr|week|月|年|季))?"
_HAN = "\u3400-\u9fff"
# A question, a full stop, a pronoun, a closing particle or two clauses: prose, and not a label
_SENTENCE = rf"[?？。]$|[你您他她]|[了吗嗎吧呢哦啊呀啦哟]\W*$|[{_HAN}]{{4}}[，,][{_HAN}]{{5}}"


@cache
def prepare() -> None:
    """Compile the longest patterns, which takes a tenth of a second."""
    risk_of_label("label")
    risk_of_prose("prose")


def canonical(text: str) -> str:
    """The form that the vocabulary is written for: simplified, with ¤ for each sum."""
    text = wording.normalise(amounts.masked(text), Ignore.PUNCTUATION | Ignore.ZERO_IN_WORD)
    return re.sub(rf"(?<=[{_HAN}]) (?=[{_HAN}])", "", text.translate(_simplified()))


def risk_of_label(text: str, *, button: bool = False) -> str | None:
    """The kind of risk in using a control with this label, if there is one.

    Loose text must be short and start with its verb. On a button, the verb may be anywhere.
    """
    if not button:
        text = re.sub(r"[(（].*?[)）]", " ", text)
    label = canonical(text)
    if not button and (_longer(label, LONGEST_LABEL) or re.search(_SENTENCE, text.strip())):
        return None
    if len(re.findall(f"[{_HAN}]", label)) < 2:  # an icon may be read as a letter
        label = re.sub(rf"^(?:[{_HAN}¤] ?|[b-z0-9] )+", "", label)
    if is_a("dismiss", label) or (not button and _words("captions").search(label)):
        return None
    label = _words("harmless").sub("~", label)
    return next((kind for kind in _kinds() if _label(kind, anywhere=button).search(label)), None)


def risk_of_prose(text: str) -> str | None:
    """The kind of risk that a dialog's text speaks of."""
    text = _words("harmless").sub("~", canonical(text))
    for kind in _kinds():
        mentioned = kind in _data()["mentions"] and _words("mentions", kind).search(text)
        if mentioned or _label(kind, anywhere=True).search(text):
            return kind
    return None


def is_price(text: str) -> bool:
    """Whether the text is a price and no more, such as "Only $5 a month"."""
    return bool(re.fullmatch(_PRICE, canonical(text)))


def is_brief(text: str) -> bool:
    return not _longer(canonical(text), BRIEF_LABEL)


def is_a(group: str, text: str) -> bool:
    """Whether the whole label is of that group. An OK may have a sum or a countdown after it."""
    label = canonical(text)
    if group.startswith("agree"):
        label = re.sub(r"(?: ?(?:¤|\d+ ?[s秒]?))+$", "", label)
    return bool(_words(group).fullmatch(label))


def shows(sign: str, text: str, *, whole: bool = False) -> bool:
    """Whether the text has, or wholly is, one of the phrases under `[signs]`."""
    pattern = _words("signs", sign)
    return bool((pattern.fullmatch if whole else pattern.search)(canonical(text)))


def _longer(label: str, limit: tuple[int, int]) -> bool:
    return len(label.split()) > limit[0] or len(re.findall(f"[{_HAN}]", label)) > limit[1]


def _data() -> dict[str, Any]:
    return device_data("risky")


def _kinds() -> list[str]:
    return list(_data()["labels"])


@cache
def _simplified() -> dict[int, str]:
    return {ord(pair[0]): pair[1] for pair in _data()["simplified"].split()}


@cache
def _words(group: str, name: str = "") -> re.Pattern[str]:
    return _compile(_data()[group][name] if name else _data()[group], "(?<![a-z])")


@cache
def _label(kind: str, anywhere: bool) -> re.Pattern[str]:
    start = "(?<![a-z])" if anywhere else f"^(?:(?:{'|'.join(_data()['lead_ins'])}) ?){{0,4}}"
    return _compile(_data()["labels"][kind], start)


def _compile(entries: list[str], english_start: str) -> re.Pattern[str]:
    def one(entry: str) -> str:
        if re.search(f"[{_HAN}]", entry):
            return f"(?:{entry})"
        return f"{english_start}(?:{entry.replace(' ', ' ?')})(?![a-z])"

    return re.compile("|".join(map(one, entries)))

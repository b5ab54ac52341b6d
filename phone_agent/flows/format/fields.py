"""The kinds of value in a flow, and what to say about a wrong one."""

import re
from collections.abc import Iterable
from decimal import Decimal
from difflib import get_close_matches
from typing import Annotated, Any, ClassVar, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SerializerFunctionWrapHandler,
    ValidationError,
    WithJsonSchema,
    model_serializer,
    model_validator,
)

from phone_agent.actions import FocusKey, Key, Orientation
from phone_agent.config.files import device_data
from phone_agent.flows.format.source import Location, as_key
from phone_agent.language import listed, relayed, tr

LONGEST_TIMEOUT = 900
MOST_TIMES = 1000
_KEY = tr("key")


def suggest(word: str, valid: Iterable[str]) -> str:
    """The sentence that follows "unknown ...": the nearest valid word, or else all of them."""
    words = list(valid)
    near = get_close_matches(device_data("maestro")["ours"].get(word.lower(), word)[:100], words, 1)
    if near:
        return tr("Did you mean `{near}`?", near=near[0])
    return tr("Choose from: {words}.", words=listed(words)) if words else tr("There are none.")


class UnknownKey(ValueError):
    """A key that the format does not have. The message names the nearest that it does."""

    def __init__(self, key: str, valid: Iterable[str], what: str = _KEY) -> None:
        super().__init__(
            tr("unknown {what} `{key}`. {hint}", what=what, key=key, hint=suggest(key, valid))
        )
        self.key = key


def _word(value: object) -> object:
    return as_key(value).replace(" ", "_") if isinstance(value, str) else value


def _listed(value: object) -> object:
    return [] if value is None else [value] if isinstance(value, str) else value


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError(tr("the text is empty."))
    return text.strip()


def _name(text: str) -> str:
    if not re.fullmatch(r"[\w-]+", text):
        raise ValueError(
            tr("`{text}` cannot be a name: use letters, digits, `_` and `-`.", text=text)
        )
    return text


def _literal(text: str) -> str:
    if "{{" in text:
        raise ValueError(tr("this must be written out in full, with no {{{{name}}}} in it."))
    return text


def _seconds(value: object) -> float:
    match = re.fullmatch(r"(\d*\.?\d+)\s*(ms|s|)", str(value).strip().lower())
    seconds = float(match[1]) / (1000 if match[2] == "ms" else 1) if match else -1
    if not 0 <= seconds <= LONGEST_TIMEOUT:
        raise ValueError(
            tr("`timeout` is in seconds, from 0 to {most}: `5` or `500ms`.", most=LONGEST_TIMEOUT)
        )
    return seconds


def _allowed(value: object) -> object:
    return {"allow": True, "grant": True, "deny": False, "revoke": False}.get(
        str(value).lower(), value
    )


# An editor reads `007` and `no` as a number and a boolean; here they are texts.
AnyText = Annotated[str, WithJsonSchema({"type": ["string", "number", "boolean"]})]
Text = Annotated[AnyText, AfterValidator(_not_blank)]
Name = Annotated[str, AfterValidator(_name)]
Written = Annotated[Text, AfterValidator(_literal)]
Words = Annotated[
    list[Written], BeforeValidator(_listed, json_schema_input_type=list[AnyText] | AnyText | None)
]
Timeout = Annotated[float, BeforeValidator(_seconds, json_schema_input_type=float | str)]
Direction = Annotated[Literal["up", "down", "left", "right"], BeforeValidator(_word)]
KeyName = Annotated[Literal[Key, FocusKey], BeforeValidator(_word)]
OrientationName = Annotated[Orientation, BeforeValidator(_word)]
Switch = Annotated[Literal["on", "off", "toggle"], BeforeValidator(_word)]
Count = Annotated[int, Field(ge=0, le=MOST_TIMES)]
Nothing = Annotated[
    None,
    BeforeValidator(
        lambda value: None if str(value).lower() in ("true", "null", "~", "{}") else value,
        json_schema_input_type=Literal[True] | None,
    ),
]
Allowed = Annotated[
    bool, BeforeValidator(_allowed, json_schema_input_type=Literal["allow", "deny"] | bool)
]


class Part(BaseModel):
    """A map in a flow. Where it has a `short` key, a text alone stands for that key's value."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", use_attribute_docstrings=True, serialize_by_alias=True
    )
    short: ClassVar[str] = ""

    @model_validator(mode="before")
    @classmethod
    def _read(cls, data: Any) -> Any:
        if cls.short and isinstance(data, str):
            return {cls.short: data}
        if not isinstance(data, dict):
            return data
        keyed = {as_key(key): value for key, value in data.items()}
        if len(keyed) < len(data):
            raise ValueError(tr("a key is given twice, in different letter case."))
        valid = [field.alias or name for name, field in cls.model_fields.items()]
        for key in data:
            if as_key(key) not in valid:
                raise UnknownKey(key, valid)
        return keyed

    @model_serializer(mode="wrap")
    def _write(self, serialize: SerializerFunctionWrapHandler) -> Any:
        data = serialize(self)
        is_short = list(data) == [self.short] and isinstance(data[self.short], str)
        return data[self.short] if is_short else data


def _cap(text: str) -> str:
    from phone_agent.guards.consent.grants import read_cap

    read_cap(text)
    return text


def _numeral(value: object) -> object:
    """Python gives a number where a file gives its text. A `max` left empty is no cap to go by."""
    return str(value) if isinstance(value, int | float | Decimal) else value or ""


class WrittenGrant(Part):
    """A risky control that may be pressed without asking."""

    short = "text"
    text: Written
    """The control's whole label."""
    max: Annotated[Written, AfterValidator(_cap), BeforeValidator(_numeral)] = ""
    """The most that the page's total may be, such as `$20`. If it cannot be read, the run asks."""


def _grants(value: object) -> object:
    return [value] if isinstance(value, dict) else _listed(value)


Grants = Annotated[
    list[WrittenGrant],
    BeforeValidator(_grants, json_schema_input_type=list[WrittenGrant] | WrittenGrant | None),
]

_NEEDS = {
    "string_type": tr("a text"),
    "model_type": tr("a text or a map"),
    "dict_type": tr("a map of names and values"),
    "list_type": tr("a list, with `- ` before each item"),
    "too_short": tr("at least one item"),
    "bool_parsing": tr("true or false"),
    "bool_type": tr("true or false"),
    "int_parsing": tr("a whole number"),
    "int_type": tr("a whole number"),
    "greater_than_equal": tr("a number from 0 up"),
    "float_parsing": tr("a number"),
    "none_required": tr("no value"),
}


def explain(error: ValidationError, index: int = 0) -> tuple[Location, str]:
    """Where a fault lies, and its cause in the format's own words."""
    problem = error.errors()[index]
    location, kind = problem["loc"], problem["type"]
    context: dict[str, Any] = problem.get("ctx", {})
    key = next((part for part in reversed(location) if isinstance(part, str)), "")
    if isinstance(cause := context.get("error"), ValueError):
        return (*location, cause.key) if isinstance(cause, UnknownKey) else location, str(cause)
    if kind == "missing":
        return location, tr("`{key}` is missing.", key=key)
    if kind == "less_than_equal":
        return location, tr("`{key}` can be {most:g} at most.", key=key, most=context["le"])
    if kind == "literal_error":
        given, valid = str(problem["input"] or ""), re.findall(r"'(\w+)'", context["expected"])
        return location, tr(
            "`{key}` cannot be `{given}`. {hint}",
            key=key,
            given=given[:40],
            hint=suggest(given, valid),
        )
    if "permissions" in location[:-1] and kind.startswith("bool"):
        return location, tr("`{key}` needs `allow` or `deny`.", key=key)
    if location[-1:] == ("permissions",):
        return location, tr("`permissions` needs a map, such as `{{app: Maps, location: allow}}`.")
    return location, tr(
        "`{key}` needs {what}.", key=key, what=_NEEDS.get(kind, relayed(problem["msg"]))
    )

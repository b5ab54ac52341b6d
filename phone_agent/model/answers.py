"""Reads the answers to questions: plain text, or JSON of a given shape."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, TypeVar

from pydantic import BaseModel, JsonValue, ValidationError

from phone_agent.actions import Finish
from phone_agent.core.errors import BadInput
from phone_agent.language import tr
from phone_agent.model.dialects.autoglm import AUTOGLM
from phone_agent.model.dialects.reading import Unreadable, split_thinking

Shape = TypeVar("Shape", bound=BaseModel)
_Value = TypeVar("_Value")
MOST_STARTS = 50


def read_text(reply: str) -> str:
    """The answer without the thinking. AutoGLM wraps even an answer in `finish(...)`."""
    text = re.sub(r"</?answer>|<\|\w+_of_box\|>", "", split_thinking(reply)[1]).strip()
    if text.startswith("finish("):
        with suppress(Unreadable):
            (action,) = AUTOGLM.read(text, (1, 1)).actions
            text = action.message if isinstance(action, Finish) else text
    if not text:
        raise Unreadable("no_action")
    return text


def read_shape(schema: type[Shape], reply: str) -> Shape:
    def validate(text: str) -> Shape:
        try:
            return schema.model_validate_json(text)
        except ValidationError as error:
            problems = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
            raise Unreadable("bad_shape", "; ".join(problems)) from None

    return _first_valid(reply, validate)


def read_json(schema: dict[str, Any], reply: str) -> JsonValue:
    from jsonschema import Draft202012Validator, exceptions, validators
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    # With an empty registry, a $ref to a URL is not fetched.
    validator = validators.validator_for(schema, Draft202012Validator)(schema, registry=Registry())

    def validate(text: str) -> JsonValue:
        value: JsonValue = json.loads(text)
        if error := exceptions.best_match(validator.iter_errors(value)):
            raise Unreadable("bad_shape", f"{error.json_path}: {error.message}")
        return value

    try:
        return _first_valid(reply, validate)
    except Unresolvable as error:
        raise BadInput(
            tr("The schema refers to something that it does not hold: {error}", error=error)
        ) from None


def _first_valid(reply: str, validate: Callable[[str], _Value]) -> _Value:
    """The longest JSON value in the reply that fits. The longest also gives the complaint."""
    problems = []
    for text in sorted(_json_texts(read_text(reply)), key=len, reverse=True):
        try:
            return validate(text)
        except Unreadable as problem:
            problems.append(problem)
    raise problems[0] if problems else Unreadable("bad_shape", "JSON")


def _json_texts(text: str) -> Iterator[str]:
    """The outermost JSON values among prose and code fences. A broken one's parts are none."""
    decoder = json.JSONDecoder(strict=False)
    text = re.sub(r"\A```\w*|```\Z", "", text).strip()
    position = 0
    for _ in range(MOST_STARTS):
        try:
            value, end = decoder.raw_decode(text, position)
            if text[position] in "[{" or end == len(text):
                yield json.dumps(value, allow_nan=False)
        except json.JSONDecodeError as error:
            if re.match(r'[\[{\s]+"', text[position:]):
                if position == 0:  # the reply is this value, so say what is wrong with it
                    near = text[max(0, error.pos - 20) : error.pos + 20]
                    whole = text.endswith(("]", "}"))
                    raise (
                        Unreadable("bad_syntax", near) if whole else Unreadable("cut_off")
                    ) from None
                return
            end = max(error.pos, position + 1)
        except (ValueError, RecursionError):
            return
        if not (start := re.compile(r"[\[{]").search(text, end)):
            return
        position = start.start()

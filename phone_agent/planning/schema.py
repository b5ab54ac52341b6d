"""The shape that a user wants the answer in."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator, SchemaError
from jsonschema.validators import validator_for
from pydantic import BaseModel, PydanticUserError
from referencing import Registry
from referencing.exceptions import Unresolvable

from phone_agent.config.files import read_text
from phone_agent.core.errors import BadInput
from phone_agent.language import relayed, tr

Schema = type[BaseModel] | dict[str, Any]
LONGEST_SCHEMA = 100_000
_UNNAMED = tr("The schema")


def load_schema(path: Path) -> dict[str, Any]:
    """A JSON Schema file, checked before any money is spent on the task."""
    try:
        schema = json.loads(read_text(path, LONGEST_SCHEMA))
    except (ValueError, RecursionError) as error:
        raise BadInput(tr("{path} is not valid JSON: {error}", path=path, error=error)) from error
    return json_schema(schema, str(path))


def json_schema(schema: object, name: str = _UNNAMED) -> dict[str, Any]:
    """Either kind of schema as a JSON Schema that is sound and needs nothing outside itself."""
    if isinstance(schema, type) and issubclass(schema, BaseModel):
        try:
            return schema.model_json_schema()
        except PydanticUserError as error:
            raise BadInput(
                tr("{name} has a field that JSON cannot hold: {why}", name=name, why=error.message)
            ) from error
    if not isinstance(schema, dict) or not isinstance(schema.get("$schema", ""), str):
        raise BadInput(
            tr('{name} is not a JSON Schema, such as {{"type": "object", ...}}.', name=name)
        )
    kind = validator_for(schema, Draft202012Validator)
    if schema and not schema.keys() & kind.VALIDATORS.keys():
        raise BadInput(
            tr('{name} looks like an example. A JSON Schema has "type" or "properties".', name=name)
        )
    try:
        kind.check_schema(schema)
        validator = kind(schema, registry=Registry())  # an empty registry fetches nothing
        for reference in _references(schema):
            validator.evolve(schema={"$ref": reference}).is_valid(None)
    except SchemaError as error:
        raise BadInput(
            tr(
                "{name} is not a JSON Schema: {place}: {why}",
                name=name,
                place=error.json_path,
                why=relayed(error.message),
            )
        ) from None
    except (Unresolvable, ValueError, TypeError, AttributeError):
        raise BadInput(
            tr(
                "{name} refers to {reference}, which is not a schema within it. "
                'Nothing is fetched: copy that part into "$defs".',
                name=name,
                reference=reference,
            )
        ) from None
    except RecursionError:
        raise BadInput(
            tr("{name} is nested too deeply, or refers to itself without end.", name=name)
        ) from None
    return schema


def _references(node: object) -> Iterator[str]:
    if isinstance(node, dict):
        yield from (node[key] for key in ("$ref", "$dynamicRef") if isinstance(node.get(key), str))
        node = list(node.values())
    if isinstance(node, list):
        for item in node:
            yield from _references(item)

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

Schema = type[BaseModel] | dict[str, Any]
LONGEST_SCHEMA = 100_000


def load_schema(path: Path) -> dict[str, Any]:
    """A JSON Schema file, checked before any money is spent on the task."""
    try:
        schema = json.loads(read_text(path, LONGEST_SCHEMA))
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path} is not valid JSON: {error}") from error
    return json_schema(schema, str(path))


def json_schema(schema: object, name: str = "The schema") -> dict[str, Any]:
    """Either kind of schema as a JSON Schema that is sound and needs nothing outside itself."""
    if isinstance(schema, type) and issubclass(schema, BaseModel):
        try:
            return schema.model_json_schema()
        except PydanticUserError as error:
            raise BadInput(f"{name} has a field that JSON cannot hold: {error.message}") from error
    if not isinstance(schema, dict) or not isinstance(schema.get("$schema", ""), str):
        raise BadInput(f'{name} is not a JSON Schema, such as {{"type": "object", ...}}.')
    kind = validator_for(schema, Draft202012Validator)
    if schema and not schema.keys() & kind.VALIDATORS.keys():
        raise BadInput(f'{name} looks like an example. A JSON Schema has "type" or "properties".')
    try:
        kind.check_schema(schema)
        validator = kind(schema, registry=Registry())  # an empty registry fetches nothing
        for reference in _references(schema):
            validator.evolve(schema={"$ref": reference}).is_valid(None)
    except SchemaError as error:
        raise BadInput(f"{name} is not a JSON Schema: {error.json_path}: {error.message}") from None
    except (Unresolvable, ValueError, TypeError, AttributeError):
        raise BadInput(
            f"{name} refers to {reference}, which is not a schema within it. "
            'Nothing is fetched: copy that part into "$defs".'
        ) from None
    except RecursionError:
        raise BadInput(f"{name} is nested too deeply, or refers to itself without end.") from None
    return schema


def _references(node: object) -> Iterator[str]:
    if isinstance(node, dict):
        yield from (node[key] for key in ("$ref", "$dynamicRef") if isinstance(node.get(key), str))
        node = list(node.values())
    if isinstance(node, list):
        for item in node:
            yield from _references(item)

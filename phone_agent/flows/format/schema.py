"""The JSON Schema of a flow, for editors. `python -m phone_agent.flows.format.schema` prints it."""

import json
from typing import Any

from phone_agent.flows.format import steps, targets
from phone_agent.flows.format.flow import Flow

_TEXT = {"type": ["string", "number", "boolean"]}


def flow_schema() -> dict[str, Any]:
    """The models' own schema, with the short ways of writing that they accept."""
    schema = _untitled(Flow.model_json_schema())
    parts = schema.pop("$defs")
    options = parts["SeeStep"]["properties"].copy()
    del options["see"]
    shared = {name: {"$ref": f"#/$defs/{name}"} for name in options}
    for step in steps.KINDS.values():
        parts[step.__name__]["properties"] |= shared
    parts["Target"]["properties"]["times"] = parts["TapStep"]["properties"]["times"]
    listed = {"type": "array", "items": {"$ref": "#/$defs/Step"}}
    for block in ("Block", "Rounds", "Tries"):
        parts[block]["properties"] |= shared | {"steps": listed}
        parts[block] = {"anyOf": [listed, parts[block]]}
    for part in (
        *(targets.Target, targets.FarTarget, targets.Condition, steps.Inclusion),
        *(steps.Stroke, steps.MadeUp, steps.Picture, steps.StoredPicture),
    ):
        if part is not targets.Condition:
            parts[part.__name__]["properties"] |= shared
        parts[part.__name__] = {"anyOf": [_TEXT, parts[part.__name__]]}
    parts["WrittenGrant"] = {"anyOf": [_TEXT, parts["WrittenGrant"]]}
    bare = [kind for kind, step in steps.KINDS.items() if not step.model_fields[kind].is_required()]
    parts["Step"] = schema["properties"]["steps"]["items"]
    parts["Step"]["anyOf"].append({"enum": bare})
    for section in ("setup", "steps", "teardown"):
        schema["properties"][section]["items"] = {"$ref": "#/$defs/Step"}
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        **schema,
        "$defs": parts | options,
    }


def _untitled(schema: Any) -> Any:
    """Without the titles and defaults, which say nothing that a key does not."""
    if isinstance(schema, dict):
        return {key: _untitled(item) for key, item in schema.items() if key not in _NOISE}
    return [_untitled(item) for item in schema] if isinstance(schema, list) else schema


_NOISE = ("title", "default")

if __name__ == "__main__":
    print(json.dumps(flow_schema(), indent=1))

"""Finds a setting that config.toml has under a table's header, where TOML makes it the table's."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import TypeAdapter, ValidationError
from pydantic.fields import FieldInfo

from phone_agent.core.errors import BadInput
from phone_agent.language import tr

Fields = Mapping[str, FieldInfo]
"""The settings, by their names."""

_PACKAGE = r"[A-Za-z]\w*(\.[A-Za-z]\w*)+"
_PATH_OR_URL = r"^[~.]|[/\\]"
_REQUEST_FIELDS = {"model", "max_tokens", "temperature", "top_p", "frequency_penalty", "max_pixels"}
"""Settings whose names an endpoint's own fields have too."""
_GUARDS = {
    *("confirm", "confirm_sending", "flow_grants", "allow_apps", "deny_apps", "verify"),
    *("max_steps", "max_cost", "max_total_tokens"),
}
"""No endpoint has such a field, and a run must not go ahead without the guard."""
_IF_AN_ALIAS = tr(" If it is an alias, give the app's package.")


def refuse_misplaced(table: object, header: str, settings: Fields, path: Path) -> None:
    """Raise for a key that can only be a setting. An endpoint may have a field of any name."""
    for where, key, value in _lookalikes(table, header, settings):
        if header == "extra_body" and _name(key) not in _GUARDS:
            continue
        if header == "app_aliases" and _may_be_an_alias(_name(key), value, settings):
            continue
        why = tr(
            "The setting {key!r} stands under [{header}] in {path}, where it has no effect. "
            "Move it above the first line that starts with [.{other}",
            key=key,
            header=where,
            path=path,
            other=_IF_AN_ALIAS if header == "app_aliases" else "",
        )
        raise BadInput(why)


def doubts_about(extra_body: object, app_aliases: object, settings: Fields) -> list[str]:
    """A notice for each field of the request, and each alias, that may be meant as a setting."""
    fields = [
        tr(
            "{key!r} stands under [{where}], so it is sent to the endpoint. If it is "
            "meant as the setting, move it above the first line of config.toml that "
            "starts with [.",
            key=key,
            where=where,
        )
        for where, key, _ in _lookalikes(extra_body, "extra_body", settings)
        if _name(key) not in _REQUEST_FIELDS and where != "extra_body.metadata"
    ]
    aliases = [
        tr(
            "{key!r} stands under [app_aliases], so it names an app. If it is meant as the "
            "setting, move it above the first line of config.toml that starts with [.{other}",
            key=key,
            other=_IF_AN_ALIAS,
        )
        for _, key, app in _lookalikes(app_aliases, "app_aliases", settings)
        if not re.fullmatch(_PACKAGE, str(app))
        and (_name(key) in _GUARDS or _takes(settings[_name(key)], app))
    ]
    return [*fields, *aliases]


def _lookalikes(table: object, header: str, settings: Fields) -> Iterator[tuple[str, str, object]]:
    for key, value in table.items() if isinstance(table, dict) else ():
        if isinstance(value, dict):
            yield from _lookalikes(value, f"{header}.{key}", settings)
        elif _name(key) in settings:
            yield header, key, value


def _name(key: str) -> str:
    return key.lower().replace("-", "_")


def _may_be_an_alias(name: str, value: object, settings: Fields) -> bool:
    """An app may well be called Home or Memory, and an alias may lead to another name.

    What the setting would refuse is an alias. What it would take is the setting, unless it takes
    any text at all: then only a name such as `deny_apps`, a path or a URL gives it away.
    """
    if not isinstance(value, str):
        return False
    if not _takes(settings[name], value):
        return True
    is_free_text = _takes(settings[name], "Any App")
    return is_free_text and "_" not in name and not re.search(_PATH_OR_URL, value)


def _takes(setting: FieldInfo, value: object) -> bool:
    kind: Any = Annotated[setting.annotation, setting]
    try:
        TypeAdapter(kind).validate_python(value)
    except ValidationError:
        return False
    return True

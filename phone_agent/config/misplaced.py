"""Finds a setting that config.toml has under a table's header, where TOML makes it the table's."""

import re
from collections.abc import Container, Iterator
from pathlib import Path

from phone_agent.core.errors import BadInput
from phone_agent.language import tr

_PACKAGE = r"[A-Za-z]\w*(\.[A-Za-z]\w*)+"
_REQUEST_FIELDS = {"model", "max_tokens", "temperature", "top_p", "frequency_penalty", "max_pixels"}
"""Settings whose names an endpoint's own fields have too."""
_GUARDS = {
    *("confirm", "confirm_sending", "flow_grants", "allow_apps", "deny_apps", "verify"),
    *("max_steps", "max_cost", "max_total_tokens"),
}
"""No endpoint has such a field, and a run must not go ahead without the guard."""
_IF_AN_ALIAS = tr(" If it is an alias, give the app's package.")


def refuse_misplaced(table: object, header: str, settings: Container[str], path: Path) -> None:
    """Raise for a key that can only be a setting. An endpoint may have a field of any name."""
    for where, key, value in _lookalikes(table, header, settings):
        if header == "extra_body" and _name(key) not in _GUARDS:
            continue
        if header == "app_aliases" and _is_an_app(_name(key), value):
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


def doubts_about(extra_body: object, settings: Container[str]) -> list[str]:
    """A notice for each field of the request that may have been meant as a setting."""
    return [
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


def _lookalikes(
    table: object, header: str, settings: Container[str]
) -> Iterator[tuple[str, str, object]]:
    for key, value in table.items() if isinstance(table, dict) else ():
        if isinstance(value, dict):
            yield from _lookalikes(value, f"{header}.{key}", settings)
        elif _name(key) in settings:
            yield header, key, value


def _name(key: str) -> str:
    return key.lower().replace("-", "_")


def _is_an_app(alias: str, value: object) -> bool:
    """An app may well be called Home or Memory, and an alias may lead to another name."""
    if "_" in alias or not isinstance(value, str):
        return False
    if re.fullmatch(_PACKAGE, value):
        return True
    if alias in ("home", "notify"):
        return not re.search(r"^[~.]|[/\\]", value)
    is_a_switch = value.lower() in ("true", "false")
    return alias in ("memory", "plan", "stream", "fresh", "routes") and not is_a_switch

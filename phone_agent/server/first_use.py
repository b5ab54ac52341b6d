"""Changes the model's settings for the page, so that no key goes to an address it was not for."""

import threading
from collections.abc import Mapping
from typing import Any

from phone_agent.config.editing import store_settings
from phone_agent.config.settings import Settings, load_settings
from phone_agent.core.errors import BadInput, ModelUnavailable
from phone_agent.language import listed, tr
from phone_agent.model.providers import (
    NO_KEY,
    Address,
    Provider,
    address_of,
    url_of,
    without_credentials,
)

_PLACE = {"provider", "base_url"}
_EDITABLE = {*_PLACE, "model", "api_key", "lang", "notify"}
_changing = threading.Lock()


def has_model(settings: Settings) -> bool:
    return bool(settings.model_fields_set & {*_PLACE, "model", "api_key"})


def has_key(settings: Settings) -> bool:
    try:
        return address_of(settings).key != NO_KEY
    except (ModelUnavailable, BadInput):
        return bool(settings.api_key)


def shown_url(settings: Settings) -> str | None:
    return settings.base_url and without_credentials(settings.base_url)


def fixed(flags: Mapping[str, Any]) -> set[str]:
    """The settings that config.toml cannot decide. A key that it cannot drop fixes the address."""
    given = Settings(**flags).model_fields_set & _EDITABLE
    return given | _PLACE if given & {*_PLACE, "api_key"} else given


def change(flags: Mapping[str, Any], wanted: Mapping[str, Any]) -> None:
    """Store the settings that differ from those in force. An empty one is removed."""
    with _changing:
        old = load_settings(**flags)
        shown = {"provider": old.provider, "base_url": shown_url(old), "model": old.model}
        new = {name: _tidied(value) for name, value in wanted.items()}
        new = {name: value for name, value in new.items() if shown.get(name, ...) != value}
        if "lang" in fixed(flags) and new.get("lang") == old.lang:
            del new["lang"]
        if barred := sorted(new.keys() & fixed(flags)):
            raise BadInput(
                tr(
                    "A flag or a variable of `serve` decides {names}. Change it there.",
                    names=listed(barred),
                )
            )
        if new.get("provider"):  # what was written for the last provider would outrank it
            new = {"base_url": None, "model": None, "dialect": None} | _kept(wanted, old) | new
        url = url_of(old.model_copy(update={name: new[name] for name in new.keys() & _PLACE}))
        if new.keys() & _PLACE and url != url_of(old):
            new = {"api_key": None} | _other_keys_pinned(old) | new
        elif new.get("api_key") and fixed(flags) & _PLACE:  # or it would outlast that variable
            new = {"provider": old.provider, "base_url": old.base_url} | new
        if new.get("base_url") or new.get("api_key"):
            _check(url, new.get("api_key") or NO_KEY)
        store_settings(old.home, new)


def _check(url: str, key: str) -> None:
    try:
        Address(url, "", key, Provider(url)).checked()
    except ModelUnavailable as error:
        raise BadInput(str(error)) from None


def _tidied(value: Any) -> Any:
    return (value.strip() if isinstance(value, str) else value) or None


def _kept(wanted: Mapping[str, Any], old: Settings) -> dict[str, Any]:
    """What was asked for beside a new provider stays, also where it is as it was."""
    return {name: getattr(old, name) for name in ("base_url", "model") if wanted.get(name)}


def _other_keys_pinned(old: Settings) -> dict[str, str]:
    """A second model with a key and no address of its own would follow the first to its new one."""
    return {
        f"{role}_base_url": url_of(old)
        for role in ("general", "fallback")
        if getattr(old, f"{role}_api_key")
        and not any(getattr(old, f"{role}_{name}") for name in _PLACE)
    }

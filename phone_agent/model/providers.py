"""Where a model is served: the usual providers, and the address that the settings add up to."""

import ipaddress
import math
import os
import re
from dataclasses import dataclass, field, replace
from typing import Literal
from urllib.parse import urlsplit

from phone_agent.config.files import device_data
from phone_agent.config.settings import Settings
from phone_agent.core.errors import BadInput, ModelUnavailable
from phone_agent.language import edited, listed, tr

Role = Literal["", "general_", "fallback_", "embeddings_"]
"""The prefix of an endpoint's settings."""


@dataclass(frozen=True)
class Provider:
    """A known host of models: its URL, the variable that holds its key, and its quirks."""

    url: str
    key_variable: str | None = None
    autoglm: str | None = None
    """Its name for the default model."""
    dialect: str | None = None
    """For a model whose name says nothing."""
    longest_side: float = math.inf
    most_pixels: float = math.inf
    """It shrinks a larger image without a word, which matters where coordinates are pixels."""
    silent_context: int | None = None
    """Its default context in tokens, if it cuts a longer request instead of refusing it."""
    owner: str | None = None
    """The `owned_by` in its list of models, by which it is known at any address."""
    token_rate: str | None = None
    """Words in a 429 that mean too many tokens a minute here, whatever they mean elsewhere."""


PROVIDERS = {
    name: Provider(**facts) for name, facts in device_data("providers")["providers"].items()
}
NO_KEY = "EMPTY"


@dataclass(frozen=True)
class Address:
    """One model at one URL, with the key for it."""

    url: str
    model: str
    key: str = field(repr=False)
    provider: Provider
    role: Role = ""

    @property
    def loopback(self) -> bool:
        host = urlsplit(self.url).hostname or ""
        try:
            number = ipaddress.ip_address(host)
        except ValueError:
            return host.rstrip(".").rpartition(".")[2] == "localhost"
        return number.is_loopback or number.is_unspecified

    @property
    def shown(self) -> str:
        return without_credentials(self.url)

    @property
    def key_variable(self) -> str | None:
        """A provider's key is for its own host, not for a URL that was set beside its name."""
        at_home = _origin(self.url) == _origin(self.provider.url)
        return self.provider.key_variable if at_home else None

    def without_key(self, text: str) -> str:
        """Servers quote a key that they refuse. A short one is a dummy, and may be any word."""
        if len(self.key) < 8:
            return text
        return edited(text, lambda told: told.replace(self.key, "[API key]"))

    def setting(self, name: Literal["base_url", "model", "api_key"]) -> str:
        """Where a user sets this, for an error message."""
        variable = f"PHONE_AGENT_{self.role}{name}".upper()
        if name == "api_key" and self.key_variable:
            variable += tr(" or {other}", other=self.key_variable)
        flag = "--apikey" if name == "api_key" else f"--{name.replace('_', '-')}"
        return variable if self.role else flag + " (" + variable + ")"

    def checked(self) -> "Address":
        """Itself, unless no request to it could succeed."""
        url, key = self.url, self.key
        if not _origin(url):
            fix = tr(
                "Set {setting} to one like http://localhost:8000/v1.",
                setting=self.setting("base_url"),
            )
            raise ModelUnavailable(
                tr("{url!r} is not an http:// or https:// URL. {fix}", url=self.shown, fix=fix)
            )
        if not (key.isascii() and key.isprintable()):
            fix = tr("Check {setting}.", setting=self.setting("api_key"))
            raise ModelUnavailable(tr("The API key has characters that no key has. {fix}", fix=fix))
        if key == NO_KEY and self.key_variable:
            raise ModelUnavailable(
                tr(
                    "{url} needs an API key. Set {setting}.",
                    url=url,
                    setting=self.setting("api_key"),
                )
            )
        return self


def address_of(settings: Settings, role: Role = "") -> Address:
    """A second endpoint takes what it lacks from the first, but never its key to another host."""
    name, url, model, secret = (
        getattr(settings, role + part) for part in ("provider", "base_url", "model", "api_key")
    )
    key = secret.get_secret_value().strip() if secret else ""
    main = address_of(settings) if role else None
    if main and not name and not url:
        return replace(main, model=model or main.model, key=key or main.key, role=role)

    provider = _named(name) if name else _at(url or PROVIDERS["vllm"].url)
    url = (url or provider.url).rstrip("/").removesuffix("/chat/completions")
    model = model or settings.model
    if provider.autoglm and model == Settings.model_fields["model"].default:
        model = provider.autoglm
    if main and not key and _origin(url) == _origin(main.url):
        key = main.key
    address = Address(url, model, key, provider, role)
    key = key or os.environ.get(address.key_variable or "", "").strip() or NO_KEY
    return replace(address, key=key).checked()


def url_of(settings: Settings) -> str:
    """Where the acting model is, whether or not there is a key for it."""
    return (settings.base_url or _named(settings.provider or "vllm").url).rstrip("/")


def without_credentials(url: str) -> str:
    """The URL, well formed or not, without the parts that may hold a key."""
    return re.sub(r"[^/]*@|\?.*", "", url)


def _named(name: str) -> Provider:
    if (name := device_data("providers")["aliases"].get(name, name)) not in PROVIDERS:
        raise BadInput(
            tr(
                "Unknown provider {name!r}. Choose from: {providers}.",
                name=name,
                providers=listed(PROVIDERS),
            )
        )
    return PROVIDERS[name]


def _at(url: str) -> Provider:
    """A hosted provider's quirks hold whether it was chosen by name or by URL."""
    hosted = (p for p in PROVIDERS.values() if p.key_variable and _origin(p.url) == _origin(url))
    return next(hosted, Provider(url))


def _origin(url: str) -> tuple[str, str, int | None] | None:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and url.isprintable()
        return (parts.scheme, parts.hostname, parts.port) if usable and parts.hostname else None
    except ValueError:
        return None

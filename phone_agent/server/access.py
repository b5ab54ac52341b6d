"""Who may reach the console: its token, the Host and Origin checks, and links that need no token.

There are no cookies. A browser sends a cookie of localhost to every port there, and to requests
that other sites start.
"""

import hmac
import ipaddress
import re
import secrets
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from phone_agent.config.files import read_text, write_private
from phone_agent.config.settings import Settings
from phone_agent.core.errors import BadInput
from phone_agent.language import tr
from phone_agent.server.errors import HttpError, error_response

LARGEST_BODY = 100_000  # bytes
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::\d{1,5})?")
_TOKENLESS = re.compile(r"/|/openapi\.json|/favicon\.ico|/(static|q|report)/.*")
"""The page's own files, which hold no data, and the links that carry their own proof."""
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob: data:; "
        "connect-src 'self'; font-src 'self'; manifest-src 'self'; frame-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # with no-referrer, a form's Origin would be "null"
    "X-Content-Type-Options": "nosniff",
}


def token_of(settings: Settings) -> str:
    """The user's token, or else one that is made once and kept: a restart signs nobody out."""
    path = settings.home / "serve" / "token"
    if not settings.serve_token and not path.exists():
        write_private(path, secrets.token_urlsafe(32))
    given = settings.serve_token.get_secret_value() if settings.serve_token else read_text(path)
    if not re.fullmatch("[!-~]+", token := given.strip()):
        where = "PHONE_AGENT_SERVE_TOKEN" if settings.serve_token else path
        raise BadInput(tr("The token in {where} must be ASCII, with no spaces.", where=where))
    return token


@dataclass(frozen=True)
class Access:
    """Where the console listens, and what it takes as proof."""

    token: str = field(repr=False)
    host: str
    port: int
    outside_url: str | None = None
    """Its address behind a tunnel or a proxy."""
    _key: bytes = field(default_factory=secrets.token_bytes, repr=False)

    @property
    def is_loopback(self) -> bool:
        number = _ip(self.host)
        return number.is_loopback if number else self.host == "localhost"

    @property
    def url(self) -> str:
        """Its address on this computer."""
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return f"http://[{host}]:{self.port}" if ":" in host else f"http://{host}:{self.port}"

    def sign(self, subject: str) -> str:
        """The secret part of a link that opens this subject alone. A restart ends every link."""
        return hmac.new(self._key, subject.encode(errors="replace"), "sha256").hexdigest()[:32]

    def has_signed(self, subject: str, signature: str) -> bool:
        return _same(signature, self.sign(subject))

    def check(self, path: str, headers: Headers) -> None:
        """Raise unless this request may go on."""
        host, outside = headers.get("host", "").lower(), urlsplit(self.outside_url or "")
        if not self._is_own(host):
            why = tr("The console has no such name. To give it one, set serve_url.")
            raise HttpError(403, why)
        own = [f"http://{host}", f"https://{host}"]
        own += [f"{outside.scheme}://{outside.netloc.lower()}"] if self.outside_url else []
        if headers.get("origin", own[0]).lower() not in own:
            raise HttpError(403, tr("Another site may not use the console."))
        scheme, _, token = headers.get("authorization", "").partition(" ")
        has_token = scheme.lower() == "bearer" and _same(token.strip(), self.token)
        if not has_token and not _TOKENLESS.fullmatch(path):
            raise HttpError(401, tr("Send the console's token, as `Authorization: Bearer TOKEN`."))
        length = headers.get("content-length", "")
        if length.isdecimal() and int(length) > LARGEST_BODY:
            raise HttpError(413, tr("A request is at most {most:,} bytes.", most=LARGEST_BODY))

    def _is_own(self, host: str) -> bool:
        """Another site can point its own name at this computer, but it cannot take a number."""
        if not (match := _HOST.fullmatch(host)):
            return False
        name = match[1] or match[2]
        if name in ("localhost", self.host.lower(), urlsplit(self.outside_url or "").hostname):
            return True
        number = _ip(name)
        return number is not None and (number.is_loopback or not self.is_loopback)


class AccessMiddleware:
    """Checks each request before its body is read, and gives each response its safety headers."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
                if scope["path"].startswith("/static/"):
                    headers["Cache-Control"] = "no-cache"
            await send(message)

        request, app = HTTPConnection(scope), self._app
        try:
            self._access.check(scope["path"], request.headers)
        except HttpError as refusal:
            app = error_response(request, refusal)
        await app(scope, receive, send_with_headers)


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())


def _ip(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None

"""Who may do what: the token, and keeping other sites from acting through a user's browser."""

import base64
import hmac
from collections.abc import Sequence
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address

from fastapi import Request
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from gensim_labels.service._problems import Problem, problem_response


def has_token(request: Request) -> bool:
    """Accept a bearer token, or the password of Basic, which a client takes from its base URL."""
    token = request.app.state.token
    if token is None:
        return False
    scheme, _, value = request.headers.get("authorization", "").partition(" ")
    given = value.strip().encode("latin-1")
    # A browser may remember a password, and add it to the requests of any site.
    if scheme.lower() == "basic" and not _is_from_another_site(request.headers):
        try:
            given = base64.b64decode(given).partition(b":")[2]
        except ValueError:
            return False
    elif scheme.lower() != "bearer":
        return False
    return hmac.compare_digest(given, token.encode())


def require_token(request: Request, title: str = "Token needed") -> None:
    if not has_token(request):
        token = request.app.state.token
        reason = "The token is missing or wrong" if token else "The service has no token for it"
        raise Problem(403, reason, title=title)


class OtherSitesRefused:
    """Middleware. CORS keeps a page from reading an answer, but not from sending its request."""

    def __init__(self, app: ASGIApp, origins: Sequence[str], hosts: Sequence[str]) -> None:
        self._app = app
        self._origins = set(origins)
        self._hosts = {host.lower() for host in hosts}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_checked = scope["type"] == "http" and "*" not in self._origins
        reason = self._why_refused(scope) if is_checked else None
        answer = problem_response(Problem(403, reason)) if reason else self._app
        await answer(scope, receive, send)

    def _why_refused(self, scope: Scope) -> str | None:
        headers = Headers(scope=scope)
        host = _host_name(headers.get("host", ""))
        # Any site can point a name of its own at 127.0.0.1, and would then count as this one.
        if _arrived_locally(scope) and not self._is_own_name(host):
            return f"The service does not go by the name {host!r}. Start it with --allow-host."
        only_reads = scope["method"] in ("GET", "HEAD", "OPTIONS")
        if only_reads or headers.get("origin") in self._origins:
            return None
        if _is_from_another_site(headers):
            return "Another site's page sent this request. Allow the site with --allow-origin."
        return None

    def _is_own_name(self, host: str) -> bool:
        is_local = host in ("", "localhost") or host.endswith(".localhost")
        is_allowed = host in self._hosts or "*" in self._hosts
        return is_local or is_allowed or _address(host) is not None


def _is_from_another_site(headers: Headers) -> bool:
    """Go by the headers that a browser sets and no page can. Other clients send neither."""
    if "sec-fetch-site" in headers:
        return headers["sec-fetch-site"] not in ("same-origin", "none")
    if "origin" in headers:
        return headers["origin"].partition("://")[2] != headers.get("host")
    return False


def _host_name(host: str) -> str:
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    return name.lower()


def _arrived_locally(scope: Scope) -> bool:
    address = _address(scope["server"][0]) if scope.get("server") else None
    return address is not None and address.is_loopback


@lru_cache(maxsize=64)
def _address(host: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(host)
    except ValueError:
        return None

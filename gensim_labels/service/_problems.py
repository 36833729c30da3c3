"""Answer every failure as a problem document of RFC 9457, as Annif does."""

import json
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from gensim_labels.errors import InputError

_LONGEST_DETAIL = 1000  # a message may quote the request


class Problem(HTTPException):
    def __init__(self, status: int, detail: str, *, title: str | None = None) -> None:
        super().__init__(status, detail)
        self.title = title


def json_response(content: Any, status: int = 200, **options: Any) -> Response:
    """Write ASCII, which can hold any name, even one with half a surrogate pair."""
    body = json.dumps(content, separators=(",", ":"))
    return Response(body, status, **{"media_type": "application/json", **options})


def handle_problems(app: FastAPI) -> None:
    for kind in (HTTPException, ValidationError, InputError, ClientDisconnect):
        app.add_exception_handler(kind, _respond)


async def _respond(_request: Request, error: Exception) -> Response:
    if isinstance(error, ValidationError):
        first = error.errors(include_input=False, include_url=False)[0]
        place = ".".join(map(str, first["loc"])) or "The request"
        error = Problem(400, f"{place}: {first['msg']}")
    elif not isinstance(error, HTTPException):
        error = Problem(400, str(error) or "The request was cut off")
    content = {
        "type": "about:blank",
        "title": getattr(error, "title", None) or HTTPStatus(error.status_code).phrase,
        "status": error.status_code,
        "detail": error.detail[:_LONGEST_DETAIL],
    }
    return json_response(
        content, error.status_code, headers=error.headers, media_type="application/problem+json"
    )

"""Answer every failure as a problem document of RFC 9457, as Annif does."""

import json
import logging
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from gensim_labels.errors import InputError
from gensim_labels.review import NoSuchBatch

logger = logging.getLogger(__name__)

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
    for kind in (HTTPException, ValidationError, InputError, ClientDisconnect, OSError):
        app.add_exception_handler(kind, _respond)


async def _respond(_request: Request, error: Exception) -> Response:
    if isinstance(error, ValidationError):
        first = error.errors(include_input=False, include_url=False)[0]
        place = ".".join(map(str, first["loc"])) or "The request"
        error = Problem(400, f"{place}: {first['msg']}")
    elif isinstance(error, NoSuchBatch):
        error = Problem(404, str(error))
    elif isinstance(error, OSError) and not isinstance(error, InputError):
        logger.error("%s", error)
        error = Problem(503, "The service cannot read or write its files. Its log has the cause.")
    elif not isinstance(error, HTTPException):
        error = Problem(400, str(error) or "The request was cut off")
    return problem_response(error)


def problem_response(error: HTTPException) -> Response:
    content = {
        "type": "about:blank",
        "title": getattr(error, "title", None) or HTTPStatus(error.status_code).phrase,
        "status": error.status_code,
        "detail": error.detail[:_LONGEST_DETAIL],
    }
    return json_response(
        content, error.status_code, headers=error.headers, media_type="application/problem+json"
    )

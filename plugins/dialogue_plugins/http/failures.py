"""Refusals as HTTP statuses, with the body that Rasa's API gives an error."""

from http import HTTPStatus

from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse

from dialogue.messages import PROTOCOL_VERSION, Code, Refusal

_STATUSES: dict[Code, int] = {
    "bad_message": 400,
    "empty": 400,
    "refused": 403,
    "id_conflict": 409,
    "interrupted": 409,
    "cancelled": 409,
    "too_large": 413,
    "rate_limited": 429,
    "internal": 500,
    "busy": 503,
    "store_failed": 503,
}
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": "1"},
    503: {"Retry-After": "1"},
}


def failure(error: Refusal | HTTPException) -> JSONResponse:
    reason: str
    if isinstance(error, Refusal):
        status, reason, message, headers = _STATUSES[error.code], error.code, str(error), None
    else:
        status, message, headers = error.status_code, error.detail, error.headers
        reason = HTTPStatus(status).name.lower()
    body: dict[str, object] = {
        "version": str(PROTOCOL_VERSION),
        "status": "failure",
        "message": message,
        "reason": reason,
        "details": {},
        "help": None,
        "code": status,
    }
    return JSONResponse(body, status, headers or _HEADERS.get(status))

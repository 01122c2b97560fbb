"""Turns `--url` into a Chroma client. No message here repeats the URL's credentials."""

import os
from base64 import b64encode
from functools import partial
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

import chromadb
from chromadb.api import ClientAPI
from chromadb.config import DEFAULT_DATABASE, DEFAULT_TENANT

from ..core.background import in_background
from ..core.errors import InvalidInputError, UnavailableError
from ..storage.chroma.settings import own_settings

_FORM = (
    "--url must look like http://host:8000 or https://user:password@host/?tenant=T&database=D, "
    "with any special characters in a password percent-encoded."
)


def connect(url: str, timeout: float) -> ClientAPI:
    parts = _split(url)
    # The credentials travel as a header, so Chroma's own errors cannot quote them either.
    address = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"
    query, headers = dict(parse_qsl(parts.query)), _headers(parts)
    make_client = partial(
        chromadb.HttpClient,
        address,
        headers=headers,
        settings=own_settings(),
        tenant=query.get("tenant", DEFAULT_TENANT),
        database=query.get("database", DEFAULT_DATABASE),
    )
    try:
        # Making a client already calls the server, and with no timeout.
        return in_background(make_client).result(timeout)
    except TimeoutError:
        cause = f"no answer within {timeout:g} seconds"
    except Exception as error:
        cause = " ".join(str(error).split())[:200] or type(error).__name__
    raise UnavailableError(f"Cannot use the Chroma server at {address}: {cause}")


def _split(url: str) -> SplitResult:
    try:
        parts = urlsplit(url.strip())
        is_valid = (
            parts.scheme in ("http", "https")
            and parts.hostname
            and parts.port != 0
            and "@" not in parts.path + parts.query + parts.fragment
            and dict(parse_qsl(parts.query)).keys() <= {"tenant", "database"}
        )
    except ValueError:
        is_valid = False
    if not is_valid:
        raise InvalidInputError(_FORM)
    return parts


def _headers(parts: SplitResult) -> dict[str, str]:
    headers = {}
    if token := os.environ.get("LANGCHAIN_SLOWAVE_TOKEN", "").strip():
        if not (token.isascii() and token.isprintable()):
            raise InvalidInputError("LANGCHAIN_SLOWAVE_TOKEN must be one line of ASCII.")
        headers = {"Authorization": f"Bearer {token}", "X-Chroma-Token": token}
    if parts.username or parts.password:
        pair = unquote(f"{parts.username or ''}:{parts.password or ''}")
        headers["Authorization"] = f"Basic {b64encode(os.fsencode(pair)).decode()}"
    return headers

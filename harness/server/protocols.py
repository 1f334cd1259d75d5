"""LibreTranslate's, Apertium APy's and OPUS-CAT's protocols, and who may use them."""

import json
from collections.abc import Callable, Mapping, Sequence
from hmac import compare_digest
from ipaddress import ip_address
from traceback import format_tb
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import langcodes
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from harness.formats.limits import MAX_SEGMENT_CHARACTERS
from harness.progress import log
from harness.records import Translation
from harness.server.models import Models, ServedModel

MAX_REQUEST_BYTES = 1 << 20
_NO_TRANSLATION = 422
_MAX_FIELDS = 100
_MAX_NAME_CHARACTERS = 255
_WEBLATE_CHECK = "test"
"""Weblate saves its settings only if this gets an answer: from English to German, or for APy in the first pair."""
_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}

type Fields = Mapping[str, Any]


def application(models: Models, key: str | None) -> Starlette:
    async def answer(request: Request) -> JSONResponse:
        fields: Fields = {}
        try:
            _refuse_web_pages(request, has_key=bool(key))
            fields = await _fields(request)
            # OPUS-CAT's clients differ in letter case.
            path = "/" + request.path_params["path"].strip("/").lower()
            if path in _LISTS:
                return JSONResponse(_LISTS[path](models), headers=_HEADERS)
            if key:
                _require_key(request, fields, key)
            return JSONResponse(await _reply(models, path, fields), headers=_HEADERS)
        except HTTPException as error:
            return _refusal(error.status_code, error.detail, is_apy="langpair" in fields)
        except ClientDisconnect:
            return _refusal(400, "the request was cut short")
        except Exception as error:
            # Left to uvicorn, the log would have the exception's message, which may quote the text.
            log.error(f"{type(error).__name__} in the server:\n{''.join(format_tb(error.__traceback__))}")
            return _refusal(500, "the server has a bug; its log says where", is_apy="langpair" in fields)

    route = Route("/{path:path}", answer, methods=["GET", "POST"])
    return Starlette(routes=[route], max_body_size=MAX_REQUEST_BYTES)


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def _refuse_web_pages(request: Request, has_key: bool) -> None:
    """A page can point its own name at this machine (DNS rebinding), but cannot forge these headers."""
    if "origin" in request.headers or request.headers.get("sec-fetch-site", "none") != "none":
        raise HTTPException(403, "web pages may not use this server")
    try:
        host = urlsplit(f"//{request.headers.get('host', '')}").hostname or ""
    except ValueError:
        host = ""
    if not (has_key or is_loopback(host)):
        raise HTTPException(403, "with no key, this server answers only as localhost or a loopback address")


def _require_key(request: Request, fields: Fields, key: str) -> None:
    bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
    given = [bearer, *(fields.get(name) for name in ("api_key", "key", "tokenCode"))]
    if not any(isinstance(each, str) and compare_digest(each.encode(), key.encode()) for each in given):
        raise HTTPException(403, "the key is missing or wrong; give the server's key as the API key")


async def _fields(request: Request) -> Fields:
    """Those of the query, and of a body in JSON or either encoding of forms."""

    def form(data: bytes) -> dict[str, Any]:
        pairs = parse_qsl(data.decode(), keep_blank_values=True, errors="strict", max_num_fields=_MAX_FIELDS)
        if sum(name == "q" for name, _ in pairs) > 1:
            raise HTTPException(400, "q is given twice; send several texts as a list in JSON")
        return dict(pairs)

    try:
        fields = form(request.scope["query_string"])
        if request.headers.get("content-type", "").startswith("multipart/form-data"):
            async with request.form(max_files=0, max_fields=_MAX_FIELDS) as parts:
                return fields | dict(parts)
        body = await request.body()
        if "json" not in request.headers.get("content-type", "") and not body.startswith(b"{"):
            return fields | form(body)
        sent = json.loads(body or b"{}")
        json.dumps(sent, ensure_ascii=False).encode()  # JSON can spell half a character.
        return fields | sent if isinstance(sent, dict) else fields
    except ValueError, RecursionError:
        raise HTTPException(400, "the request is not well-formed JSON or form data in UTF-8") from None


def _refusal(status: int, message: str, is_apy: bool = False) -> JSONResponse:
    if not is_apy:
        return JSONResponse({"error": message}, status, _HEADERS)
    # OmegaT shows the reason only if HTTP reports success.
    http_status = 200 if status == _NO_TRANSLATION else status
    return JSONResponse(_apy_reply({"translatedText": None}, status, message), http_status, _HEADERS)


def _text(fields: Fields, name: str) -> str:
    if not isinstance(value := fields.get(name), str):
        raise HTTPException(400, f"the request needs '{name}', as text")
    return value


def _name(fields: Fields, name: str) -> str:
    if len(value := _text(fields, name)) > _MAX_NAME_CHARACTERS:
        raise HTTPException(400, f"'{name}' is too long")
    return value


async def _one(model: ServedModel, text: str) -> Translation:
    (translation,) = await model.translate([text])
    if translation.error is not None and text != _WEBLATE_CHECK:
        raise HTTPException(_NO_TRANSLATION, f"no translation: {translation.error}")
    return translation


async def _reply(models: Models, path: str, fields: Fields) -> object:
    if path == "/translate":
        return await (_apy if "langpair" in fields else _libretranslate)(models, fields)
    if path.startswith("/mtrestservice/"):
        return await _opus_cat(models, path.removeprefix("/mtrestservice/"), fields)
    raise HTTPException(404, "no such call; give a tool the server's address with no path")


async def _libretranslate(models: Models, fields: Fields) -> object:
    source, target = _name(fields, "source"), _name(fields, "target")
    is_list = isinstance(fields.get("q"), list)
    texts = fields["q"] if is_list else [_text(fields, "q")]
    if not all(isinstance(text, str) for text in texts):
        raise HTTPException(400, "'q' must be a text or a list of texts")
    if fields.get("format") not in (None, "", "text", "html"):
        raise HTTPException(400, "'format' must be text or html")
    if not (most := str(fields.get("alternatives") or 0)).isdecimal() or len(most) > 3:
        raise HTTPException(400, "'alternatives' must be a number from 0 to 999")
    if (source, target, texts) == ("en", "de", [_WEBLATE_CHECK]) and not models.serving(source, target):
        return {"translatedText": [""] if is_list else ""}

    model = models.choose(source, target)
    # One text with no sound translation must not cost the rest of a list theirs.
    found = await model.translate(texts) if is_list else [await _one(model, texts[0])]
    reply: dict[str, Sequence[object]] = {"translatedText": [each.text for each in found]}
    if any(each.error is not None for each in found):
        reply["errors"] = [each.error for each in found]
    if int(most):
        reply["alternatives"] = [
            [other.text for other in each.alternatives if other.text != each.text][: int(most)]
            for each in found
        ]
    if source == "auto":
        reply["detectedLanguage"] = [{"language": model.languages.source, "confidence": 0}] * len(found)
    return reply if is_list else {name: values[0] for name, values in reply.items()}


def _languages(models: Models) -> object:
    codes = dict.fromkeys(code for pair in models.pairs for code in (pair.source, pair.target))
    return [
        {
            "code": code,
            "name": langcodes.get(code).display_name(),
            "targets": [pair.target for pair in models.pairs if pair.source == code],
        }
        for code in codes
    ]


async def _apy(models: Models, fields: Fields) -> object:
    source, _, target = _name(fields, "langpair").partition("|")
    translation = await _one(models.choose(source, target), _text(fields, "q"))
    return _apy_reply({"translatedText": translation.text})


def _apy_pairs(models: Models) -> object:
    pairs = (str(pair).split("-") for pair in models.pairs)
    return _apy_reply([{"sourceLanguage": source, "targetLanguage": target} for source, target in pairs])


def _apy_reply(data: object, status: int = 200, details: str | None = None) -> object:
    return {"responseData": data, "responseDetails": details, "responseStatus": status}


async def _opus_cat(models: Models, call: str, fields: Fields) -> object:
    if call not in ("translatejson", "getlanguagepairmodeltags", "checkmodelstatus", "preorderbatch"):
        raise HTTPException(404, "harness does not offer this call of OPUS-CAT")
    source, target = _name(fields, "srcLangCode"), _name(fields, "trgLangCode")
    # For no tag, memoQ's plugin sends two quotation marks.
    tag = _name(fields, "modelTag").strip('"') if "modelTag" in fields else ""
    if call == "getlanguagepairmodeltags":
        return [model.name for model in models.serving(source, target)]
    if call == "preorderbatch":
        return None  # Trados's hint of what it will ask next.
    try:
        model = models.choose(source, target, tag)
    except HTTPException as error:
        if call == "checkmodelstatus":
            return error.detail
        raise
    if call == "checkmodelstatus":
        return f"{model.name} is ready to translate {model.languages}."
    text = (await _one(model, _text(fields, "input"))).text
    # The plugins send no tags, and put them back by this alignment. Without it they fail or give no text.
    return {
        "translation": text,
        "SegmentedSourceSentence": [fields["input"]],
        "SegmentedTranslation": [text],
        "SegmentedAlignmentSourceToTarget": {"0": [0]},
        "SegmentedAlignmentTargetToSource": {"0": [0]},
        "AlignmentString": "0-0",
    }


_LISTS: dict[str, Callable[[Models], object]] = {
    "/languages": _languages,
    "/frontend/settings": lambda models: {"charLimit": MAX_SEGMENT_CHARACTERS, "filesTranslation": False},
    "/listpairs": _apy_pairs,
    "/mtrestservice/listsupportedlanguagepairs": lambda models: [str(pair) for pair in models.pairs],
}
"""These need no key: Weblate sends none for them, and they hold no text."""

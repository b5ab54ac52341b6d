"""Gives each client its own language: Chinese if it asks for that first, and otherwise English."""

import json
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python
from starlette.requests import HTTPConnection


def language_of(request: HTTPConnection) -> str:
    wanted = request.headers.get("accept-language", "").strip().lower()
    return "cn" if wanted.startswith(("zh", "cn")) else "en"


def as_json(value: BaseModel | dict[str, Any] | list[Any], lang: str) -> bytes:
    """Models, or plain data that holds some, with each `Prose` field in this language."""
    chinese: dict[str, str] = {}
    data = to_jsonable_python(value, context=chinese)

    def translated(item: object) -> object:
        if isinstance(item, dict):
            return {key: translated(inner) for key, inner in item.items()}
        if isinstance(item, list):
            return [translated(inner) for inner in item]
        return chinese.get(item, item) if isinstance(item, str) else item

    text = json.dumps(translated(data) if lang == "cn" else data, ensure_ascii=False)
    return text.encode(errors="replace")

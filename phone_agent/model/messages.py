"""The parts of a chat request, and the sizes that images are sent at."""

import math
from typing import Any

Size = tuple[int, int]
Part = dict[str, Any]
Message = dict[str, Any]


def user(*parts: str | Part | None) -> Message:
    content = [{"type": "text", "text": p} if isinstance(p, str) else p for p in parts if p]
    return {"role": "user", "content": content}


def system(text: str) -> Message:
    return {"role": "system", "content": text}


def assistant(text: str) -> Message:
    return {"role": "assistant", "content": text}


def paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def image_part(encoded: str, kind: str = "png") -> Part:
    return {"type": "image_url", "image_url": {"url": f"data:image/{kind};base64,{encoded}"}}


def whole_characters(text: str) -> str:
    """JSON can carry half a surrogate pair, which no file or terminal will take."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def clip(text: str, length: int) -> str:
    """One line of at most this length."""
    line = " ".join(text.split())
    return line if len(line) <= length else line[: length - 1] + "…"


def fit(size: Size, pixels: float = math.inf, side: float = math.inf) -> Size:
    """The same shape within an area and a longest side. It never grows."""
    width, height = size
    scale = min(1, math.sqrt(pixels / (width * height)), side / max(size))
    return max(1, int(width * scale)), max(1, int(height * scale))

"""The parts of a chat request, and the sizes that images are sent at."""

import base64
import math
from dataclasses import dataclass, field
from typing import Any

from PIL.Image import Image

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


def png_part(encoded: str) -> Part:
    return {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{encoded}"}}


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


@dataclass
class EncodedImage:
    """A screenshot that is encoded once, however many requests it goes into."""

    image: Image
    _parts: dict[Size, Part] = field(default_factory=dict)

    def part(self, size: Size) -> Part:
        if size not in self._parts:
            import cv2  # it writes a PNG twice as fast as Pillow
            import numpy as np

            image = self.image
            pixels = np.asarray(image if size == image.size else image.resize(size))
            _, png = cv2.imencode(".png", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR))
            self._parts[size] = png_part(base64.b64encode(png.data).decode())
        return self._parts[size]

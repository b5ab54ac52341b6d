"""The smallest APK from which an app's label can be read, as it can on a real phone."""

import io
import struct
from zipfile import ZipFile

XML, STRING_POOL, ATTRIBUTE_IDS, ELEMENT = 0x003, 0x001, 0x180, 0x102
LABEL, STRING, NONE = 0x01010001, 3, 0xFFFFFFFF


def labelled_apk(label: str) -> bytes:
    """Its binary manifest holds `<application android:label="...">` and nothing else."""
    attribute = struct.pack("<IIIHxBI", NONE, 0, 2, 8, STRING, 2)
    element = struct.pack("<IIHHH6x", NONE, 1, 20, len(attribute), 1) + attribute
    manifest = _chunk(
        XML,
        b"",
        _string_pool(["label", "application", label])
        + _chunk(ATTRIBUTE_IDS, b"", struct.pack("<I", LABEL))
        + _chunk(ELEMENT, struct.pack("<II", 1, NONE), element),
    )
    with ZipFile(file := io.BytesIO(), "w") as apk:
        apk.writestr("AndroidManifest.xml", manifest)
    return file.getvalue()


def _chunk(kind: int, header: bytes, body: bytes) -> bytes:
    start = 8 + len(header)
    return struct.pack("<HHI", kind, start, start + len(body)) + header + body


def _string_pool(texts: list[str]) -> bytes:
    offsets, data = b"", b""
    for text in texts:
        encoded = text.encode("utf-16-le")
        offsets += struct.pack("<I", len(data))
        data += struct.pack("<H", len(encoded) // 2) + encoded + b"\0\0"
    header = struct.pack("<5I", len(texts), 0, 0, 28 + len(offsets), 0)
    return _chunk(STRING_POOL, header, offsets + data + b"\0" * (-len(data) % 4))

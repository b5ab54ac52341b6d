"""Reads an app's label out of its APK.

APK libraries parse the whole resource table, which is tens of megabytes in a large app. One label
needs a few small reads of it, so it can be had from a file that stays on the phone. The layouts
are those of AOSP's ResourceTypes.h.
"""

import io
import struct
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

Value = str | int
"""Text, or the id of a resource."""

LANGUAGES = (b"\0\0", b"zh", b"en")
_POOL, _ELEMENT, _ATTRIBUTE_IDS, _PACKAGE, _TYPE = 0x001, 0x102, 0x180, 0x200, 0x201
_LABEL, _NAME = 0x01010001, 0x01010003
_REFERENCE, _STRING = 1, 3
_SPARSE, _OFFSET_16, _COMPACT = 1, 2, 8
_DAMAGE: tuple[type[Exception], ...] = (
    *(BadZipFile, zlib.error, RuntimeError, EOFError, OSError),  # of the zip
    *(struct.error, LookupError, StopIteration, ValueError, OverflowError),
)
_MOST_ENTRIES = 1 << 16
_LARGEST = 64_000_000  # bytes; no more of a file is unpacked, or read
_LEAST_READ = 128  # bytes that any read counts as, so that there are half a million at most


def labels(files: Iterable[IO[bytes]], language: str) -> list[str]:
    """An app's names, from its base APK and then those of its languages."""
    declared, found = None, []
    with suppress(*_DAMAGE):  # packed or protected: the app keeps its other names
        for file in files:
            archive = ZipFile(file)
            declared = declared or _declared_labels(archive)
            found += _texts(archive, file, declared, language.encode())
    return list(dict.fromkeys(filter(None, map(str.strip, found))))


class _Rationed:
    """A file that gives only so much. Anybody can write an APK, and its counts may be lies."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._left = file, _LARGEST

    @classmethod
    def unzipped(cls, apk: ZipFile, name: str) -> "_Rationed":
        if apk.getinfo(name).compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise BadZipFile(name)  # Android knows no other, and Python unpacks those unbounded
        with apk.open(name) as file:
            return cls(io.BytesIO(file.read(_LARGEST)))

    def read(self, at: int, size: int) -> bytes:
        self._left -= max(size, _LEAST_READ)
        if self._left < 0:
            raise EOFError
        self._file.seek(at)
        return self._file.read(size)


class _ResourceChunk:
    """Both of Android's binary formats are trees of these."""

    def __init__(self, file: _Rationed, at: int) -> None:
        self.file, self.at = file, at
        self.kind, self.head, self.size = self.unpack("HHI", 0)

    def unpack(self, form: str, offset: int) -> tuple[Any, ...]:
        data = self.file.read(self.at + offset, struct.calcsize(f"<{form}"))
        return struct.unpack(f"<{form}", data)

    def children(self, kind: int) -> Iterator["_ResourceChunk"]:
        offset = self.head
        while offset < self.size:
            child = _ResourceChunk(self.file, self.at + offset)
            if child.kind == kind:
                yield child
            offset += max(child.size, 8)

    def string(self, index: int) -> str:
        """Of a string pool. Labels and tags are short, so a long string is given as empty."""
        flags, start = self.unpack("II", 16)
        at = start + self.unpack("I", self.head + 4 * index)[0]
        if flags & 0x100:
            letters, size = self.unpack("BB", at)
            text = self.unpack(f"{size}s", at + 2)[0] if max(letters, size) < 0x80 else b""
            return str(text, "utf-8", "replace")
        (size,) = self.unpack("H", at)
        text = self.unpack(f"{2 * size}s", at + 2)[0] if size < 0x80 else b""
        return str(text, "utf-16-le", "replace")

    def value(self, kind: int, data: int) -> Value:
        return self.string(data) if kind == _STRING else data if kind == _REFERENCE else ""


def _declared_labels(apk: ZipFile) -> list[Value]:
    """The first icon's label, then the application's."""
    root = _ResourceChunk(_Rationed.unzipped(apk, "AndroidManifest.xml"), 0)
    pool, table = next(root.children(_POOL)), next(root.children(_ATTRIBUTE_IDS))
    known = min((table.size - table.head) // 4, _MOST_ENTRIES)
    ids = dict(enumerate(table.unpack(f"{known}I", table.head)))
    labels: dict[str, Value] = {}
    for element in root.children(_ELEMENT):
        name, start, size, count = element.unpack("4xIHHH", element.head)
        fields = (element.unpack("4xI7xBI", element.head + start + i * size) for i in range(count))
        values = {ids.get(key): pool.value(kind, data) for key, kind, data in fields}
        tag = pool.string(name).removesuffix("-alias")
        labels[tag] = values.get(_LABEL, "")
        if tag == "category" and values.get(_NAME) == "android.intent.category.LAUNCHER":
            labels.setdefault("icon", labels.get("activity", ""))
    return [label for key in ("icon", "application") if (label := labels.get(key))]


def _texts(apk: ZipFile, file: IO[bytes], values: list[Value], language: bytes) -> list[str]:
    """What the values say in Chinese, English and one more language. `file` is the APK's own."""
    found = [value for value in values if isinstance(value, str)]
    if len(found) == len(values) or "resources.arsc" not in apk.NameToInfo:
        return found
    info = apk.getinfo("resources.arsc")
    if info.compress_type == ZIP_STORED:
        header = _ResourceChunk(_Rationed(file), info.header_offset)
        name, extra = header.unpack("HH", 26)
        table = _ResourceChunk(header.file, info.header_offset + 30 + name + extra)
    else:
        table = _ResourceChunk(_Rationed.unzipped(apk, info.filename), 0)
    for _ in range(4):  # a resource may stand for another
        ids = {value: None for value in values if isinstance(value, int)}
        values = [value for each in ids for value in _look_up(table, each, language)]
        found += [value for value in values if isinstance(value, str)]
    return found


def _look_up(table: _ResourceChunk, resource: int, language: bytes) -> Iterator[Value]:
    pool, wanted = next(table.children(_POOL)), resource >> 16 & 0xFF
    for package in table.children(_PACKAGE):
        if package.unpack("I", 8)[0] != resource >> 24:
            continue
        for group in package.children(_TYPE):
            kind, flags, count, start, spoken = group.unpack("BB2xII8x2s", 8)
            if kind > wanted:
                break
            if kind < wanted or spoken not in (*LANGUAGES, language):
                continue
            if (offset := _entry(group, flags, count, resource & 0xFFFF)) is not None:
                size, traits, data = group.unpack("HHI", start + offset)
                if traits & _COMPACT:
                    yield pool.value(traits >> 8, data)
                else:
                    yield pool.value(*group.unpack("3xBI", start + offset + size))


def _entry(group: _ResourceChunk, flags: int, count: int, index: int) -> int | None:
    if flags & _SPARSE:
        pairs = group.unpack(f"{2 * min(count, _MOST_ENTRIES)}H", group.head)
        offset = dict(zip(pairs[::2], pairs[1::2], strict=True)).get(index)
        return None if offset is None else int(offset * 4)
    if index >= count:
        return None
    if flags & _OFFSET_16:
        (offset,) = group.unpack("H", group.head + 2 * index)
        return None if offset == 0xFFFF else int(offset * 4)
    (offset,) = group.unpack("I", group.head + 4 * index)
    return None if offset == 0xFFFFFFFF else int(offset)

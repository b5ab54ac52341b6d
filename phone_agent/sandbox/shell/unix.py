"""The few toybox commands that a computer has reason to run."""

import base64
import hashlib
import re
import time
import zlib
from collections.abc import Iterator
from fnmatch import fnmatchcase

from phone_agent.sandbox.shell.call import Call, CommandFailed, Program

CHUNK = 1 << 19


def _lines(call: Call, paths: list[str]) -> list[str]:
    return call.input(paths).decode(errors="replace").splitlines()


def echo(call: Call) -> None:
    if call.args[:1] == ["-n"]:
        call.streams.out(" ".join(call.args[1:]).encode(errors="replace"))
    else:
        call.print(" ".join(call.args))


def printf(call: Call) -> None:
    values = iter(call.args[1:])
    text = re.sub("%[sd]", lambda _: next(values, ""), call.args[0].replace("\\n", "\n"))
    call.streams.out(text.encode(errors="replace"))


def cat(call: Call) -> None:
    call.streams.out(call.input(call.words))


def dd(call: Call) -> None:
    given = dict(arg.split("=", 1) for arg in call.args)
    size, skip, count = (int(given.get(name, 0)) for name in ("bs", "skip", "count"))
    call.streams.out(call.file(given.get("if", ""))[skip * size : (skip + count) * size])


def rm(call: Call) -> None:
    for pattern in call.words:
        found = [path for path in list(call.phone.files) if fnmatchcase(path, pattern)]
        if not found and not call.flag("f"):
            raise CommandFailed(f"rm: {pattern}: No such file or directory")
        for path in found:
            call.phone.files.pop(path, None)


def mv(call: Call) -> None:
    call.phone.files[call.words[1]] = call.file(call.words[0])
    del call.phone.files[call.words[0]]


def touch(call: Call) -> None:
    for path in call.words:
        call.phone.files.setdefault(path, b"")


def ls(call: Call) -> None:
    for path in call.words:
        folder = path.rstrip("/") + "/"
        names = [name.removeprefix(folder) for name in call.phone.files if name.startswith(folder)]
        if not names and folder not in ("/sdcard/", "/data/local/tmp/"):
            call.file(path)
            names = [path]
        call.print(*names)


def test(call: Call) -> None:
    match [arg for arg in call.args if arg != "]"]:
        case ["-e" | "-f" | "-s" | "-r", path]:
            holds = path in call.phone.files
        case ["-n" | "-z" as operator, text]:
            holds = bool(text) == (operator == "-n")
        case [left, "=" | "-eq" | "!=" | "-ne" as operator, right]:
            holds = (left == right) == (operator in ("=", "-eq"))
        case other:
            raise ValueError(other)
    if not holds:
        raise CommandFailed


def grep(call: Call) -> None:
    patterns, words, counts, flags = [], [], {"-m": 1 << 30, "-A": 0, "-B": 0}, ""
    args = iter(call.args)
    for arg in args:
        if arg == "-e":
            patterns.append(next(args, ""))
        elif arg[:2] in counts:
            counts[arg[:2]] = int(arg[2:] or next(args, ""))
        elif arg.startswith("-"):
            flags += arg
        else:
            words.append(arg)
    patterns = patterns or [words.pop(0)]
    if "F" in flags:
        patterns = [re.escape(pattern) for pattern in patterns]
    elif "E" not in flags:  # in a basic expression these are special only when escaped
        swap = r"\\([|(){}+?])|([|(){}+?])"
        patterns = [re.sub(swap, lambda m: m[1] or "\\" + m[2], pattern) for pattern in patterns]
    try:
        search = re.compile("|".join(patterns), re.IGNORECASE if "i" in flags else 0)
    except re.error as error:
        raise CommandFailed(f"grep: bad regex: {error}", 2) from error
    lines = _lines(call, words)
    hits = [i for i, line in enumerate(lines) if bool(search.search(line)) != ("v" in flags)]
    hits = hits[: counts["-m"]]
    shown = {near for i in hits for near in range(i - counts["-B"], i + counts["-A"] + 1)}
    if "c" in flags:
        call.print(str(len(hits)))
    elif "o" in flags:
        call.print(*(found[0] for i in hits for found in search.finditer(lines[i])))
    elif "q" not in flags:
        call.print(*(line for i, line in enumerate(lines) if i in shown))
    if not hits:
        raise CommandFailed


def _count(call: Call) -> int:
    return int("".join(re.findall(r"\d+", " ".join(call.args))) or 10)


def head(call: Call) -> None:
    if call.flag("c"):
        call.streams.out(call.streams.read()[: _count(call)])
    else:
        call.print(*_lines(call, [])[: _count(call)])


def tail(call: Call) -> None:
    call.print(*_lines(call, [])[-_count(call) :])


def wc(call: Call) -> None:
    data = call.input(call.words)
    call.print(str(data.count(b"\n") if call.flag("l") else len(data)))


def md5sum(call: Call) -> None:
    call.print(f"{hashlib.md5(call.input(call.words)).hexdigest()}  {(call.words or ['-'])[0]}")


def base64_(call: Call) -> None:
    convert = base64.b64decode if call.flag("d") else base64.encodebytes
    call.streams.out(convert(call.input(call.words)))


def _compress(data: bytes, level: int) -> Iterator[tuple[float, bytes]]:
    """Each piece of output, and the processor time used by the time that it is ready."""
    packer, used = zlib.compressobj(level, wbits=31), 0.0
    for start in range(0, len(data) + CHUNK, CHUNK):
        began, piece = time.thread_time(), memoryview(data)[start : start + CHUNK]
        packed = packer.compress(piece) if piece else packer.flush()
        used += time.thread_time() - began
        yield used, packed


def gzip(call: Call) -> None:
    """An unchanged frame is not compressed again, but takes as long as it did the first time."""
    data, cache = call.input(call.words), call.phone.display.compressed
    level = next((int(digit) for digit in "123456789" if call.flag(digit)), 6)
    known = next((done for *key, done in list(cache) if key == [level, data]), None)
    pieces: list[tuple[float, bytes]] = []
    profile = call.phone.profile
    for used, packed in known or _compress(data, level):
        read = min(len(data), (len(pieces) + 1) * CHUNK)
        call.costs(max(used, read / profile.gzip) if profile.gzip else 0)
        call.streams.out(packed)
        pieces.append((used, packed))
    if known is None:
        cache.append((level, data, pieces))


def sleep(call: Call) -> None:
    call.streams.hung_up(float(call.args[0]))


def read(call: Call) -> None:
    line = call.streams.read().decode(errors="replace")
    call.env.update(dict.fromkeys(call.words[-1:], line.partition("\n")[0]))
    if not line:
        raise CommandFailed


def nothing(call: Call) -> None:
    pass


def false(call: Call) -> None:
    raise CommandFailed


PROGRAMS: dict[str, Program] = {
    **{f.__name__: f for f in (echo, printf, cat, rm, mv, touch, ls, test, grep, head, tail, wc)},
    **{f.__name__: f for f in (dd, md5sum, gzip, sleep, read, false)},
    **dict.fromkeys(("true", ":", "chmod", "mkdir", "rmdir", "cd"), nothing),
    "[": test,
    "base64": base64_,
}

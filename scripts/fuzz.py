"""Feeds damaged input to our readers of what a phone sends. None of them may raise, or be slow.

    uv run --with atheris scripts/fuzz.py capture FOLDER   # or: stream dumpsys tree apk
    uv run --with atheris scripts/fuzz.py apk FOLDER --seconds 600
    uv run --with atheris scripts/fuzz.py dumpsys FOLDER --stretch

With --stretch, a piece of each input is repeated up to 300 kB. That is far slower, and finds work
that grows with the square of the input, and numbers of too many digits.

It starts from what the built-in phone sends, and from a real APK. It goes on after a find, and
writes the first input of each kind to FOLDER, where it also keeps its corpus. The exit code is 1 if
it found any. Make each find a case in tests/adb/test_damage.py.
"""

import argparse
import gzip
import io
import random
import re
import signal
import socket
import struct
import subprocess
import sys
import traceback
from collections.abc import Callable
from importlib.metadata import distribution
from pathlib import Path
from types import SimpleNamespace
from zipfile import ZIP_DEFLATED, ZipFile

import atheris
from PIL import Image

from phone_agent.sandbox import SimPhone
from phone_agent.sandbox.shell import dumpsys
from phone_agent.sandbox.shell.screen import hierarchy

with atheris.instrument_imports(include=["phone_agent.adb", "phone_agent.perception"]):
    for name in [name for name in sys.modules if re.match(r"phone_agent\.(adb|perception)", name)]:
        del sys.modules[name]  # the built-in phone has imported some, with no instruments
    from phone_agent.adb import apk, dumps, screencap, server, settle
    from phone_agent.adb.editor import Editor
    from phone_agent.adb.stream import FrameStream
    from phone_agent.perception import frames, resemblance
    from phone_agent.perception.layout import Layout

SLOW = 2.0  # seconds of CPU time
LONGEST = 300_000  # bytes, once stretched; `dumpsys window` is about as long on a busy phone
USUAL = frames.sketch(Image.effect_noise((108, 240), 60))
REAL_APK = distribution("uiautomator2").locate_file("uiautomator2/assets/app-uiautomator.apk")


class TooSlow(Exception):
    """An input has used up its CPU time."""


def stretched(data: bytes) -> bytes:
    """The input's own bytes choose the piece, so that a find can be repeated."""
    dice = random.Random(data)
    start, length = dice.randint(0, len(data)), dice.choice([1, 1, 2, dice.randint(3, 80)])
    return data[:start] + data[start : start + length] * (LONGEST // length) + data[start:]


def read_capture(data: bytes) -> None:
    """A picture that is accepted must also be fit for what is done with every frame."""
    for output in data, b"".join(screencap._unpacked(iter([data[:7], data[7:]]))):
        if frame := screencap._frame(output, "", 0, None):
            settle.is_black(frame)
            frames.content(frame.sketch), frames.has_header(frame.sketch)
            frames.difference(frame.sketch, 255 - frame.sketch)
            resemblance.same(USUAL, frame.sketch)
            if max(frame.image.size) > 100 * min(frame.image.size):
                raise MemoryError("its layout would take gigabytes")
            Layout(frame.image)
        else:
            screencap.NoPicture(output)


def read_stream(data: bytes) -> None:
    ours, theirs = socket.socketpair()
    link = SimpleNamespace(open=lambda command: SimpleNamespace(conn=ours, close=ours.close))
    stream = FrameStream(link, [(18, 40)], None)
    with theirs:
        theirs.sendall(data)
    stream.thread.join()
    whole = len(data) - len(data) % (length := 18 * 40 * 3)
    frame = stream.newest()
    assert bool(frame) == bool(whole)
    if frame:
        assert frame.image.tobytes() == data[whole - length : whole]
        settle.is_black(frame), resemblance.same(frame.sketch, USUAL)


def read_dumpsys(data: bytes) -> None:
    text = data.decode(errors="replace")
    for read in (
        *(dumps.window, dumps.resumed_package, dumps.asleep, dumps.keyboards, dumps.density),
        *(dumps.panels, dumps.logical_displays, dumps.activities, dumps.packages),
        *(dumps.other_users, dumps.runtime_permissions, dumps.complaint, Editor.read),
        *(server.parse_devices, server.parse_services),
    ):
        read(text)
    dumps.capture_id(2, text, text)
    assert min(dumps.touch_size(text, (540, 1200))) > 0


def read_tree(data: bytes) -> None:
    dumps.elements(data.decode(errors="replace"), (540, 1200))


def read_apk(data: bytes) -> None:
    """A zip's checksums would hide every change to the files in it, so they are zipped afresh."""
    if not data.startswith(b"PK"):
        manifest, _, table = data.partition(b"|table|")
        data = zipped({"AndroidManifest.xml": manifest, "resources.arsc": table})
    apk.labels([io.BufferedReader(io.BytesIO(data))], "fr")


def zipped(files: dict[str, bytes], packing: int = 0) -> bytes:
    with ZipFile(file := io.BytesIO(), "w", packing) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return file.getvalue()


def seeds(target: str) -> list[bytes]:
    phones = [SimPhone(android=8), SimPhone("foldable"), SimPhone("secure", android=16)]
    if target == "dumpsys":
        said = [tell(phone, "") for phone in phones for tell in dumpsys.SERVICES.values()]
        said += [dumpsys.package(phones[0], phones[0].food.package), "package:/a/base.apk"]
        said += ["Physical size: 540x1200\nOverride size: 480x854", "UserInfo{10:Work:30}"]
        said += [
            "Display 46 (HWC display 0)\nDisplayViewport{isActive=true, displayId=0, 'local:46'}"
        ]
        said += ["  org.tea/.Menu\n", "Error: no", "T3A device model:T\na _adb._tcp 192.0.2.8:55"]
        return [text.encode() for text in said]
    if target == "tree":
        return [hierarchy(phone).replace('text="', 'text="&#55357;').encode() for phone in phones]
    if target == "apk":
        with ZipFile(str(REAL_APK)) as real:
            files = {name: real.read(name) for name in ("AndroidManifest.xml", "resources.arsc")}
        return [b"|table|".join(files.values()), zipped(files), zipped(files, ZIP_DEFLATED)]
    image = phones[0].screenshot().resize((18, 40))
    if target == "stream":
        return [image.tobytes() * 2]
    raw = struct.pack("<4I", *image.size, 1, 1) + image.tobytes("raw", "RGBX")
    line = struct.pack("<4I", 1, 720, 1, 1) + raw[16:]
    pngs = []
    for mode in "RGBA", "P", "1":
        image.convert(mode).save(file := io.BytesIO(), "PNG")
        pngs.append(file.getvalue())
    return [raw, line, b"[Warning] two displays\n" + raw, gzip.compress(raw), *pngs]


def fuzz(read: Callable[[bytes], None], folder: Path, seconds: int, stretch: bool) -> None:
    def try_one(data: bytes) -> None:
        data = stretched(data) if stretch else data
        signal.setitimer(signal.ITIMER_VIRTUAL, SLOW)
        try:
            read(data)
        except Exception as error:  # noqa: BLE001 - any is a find
            stack = traceback.extract_tb(error.__traceback__)
            ours = [place for place in stack if "phone_agent" in Path(place.filename).parts]
            where = (ours or stack)[-1].name.strip("<>")
            if not (path := folder / f"find-{type(error).__name__}-{where}").exists():
                path.write_bytes(data)
                traceback.print_exc()
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)

    def interrupt(*_: object) -> None:
        raise TooSlow

    signal.signal(signal.SIGVTALRM, interrupt)
    limits = (
        f"-max_total_time={seconds}",
        "-timeout=600",
        "-report_slow_units=600",
        "-max_len=20000",
    )
    crashes = f"-artifact_prefix={folder}/find-"
    atheris.Setup([sys.argv[0], *limits, crashes, str(folder / "corpus")], try_one)
    atheris.Fuzz()


def main() -> None:
    readers = [read_capture, read_stream, read_dumpsys, read_tree, read_apk]
    targets = {read.__name__.removeprefix("read_"): read for read in readers}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("target", choices=targets)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--stretch", action="store_true")
    parser.add_argument("--worker", action="store_true", help=argparse.SUPPRESS)
    given = parser.parse_args()
    folder = given.folder / given.target
    if given.worker:
        fuzz(targets[given.target], folder, given.seconds, given.stretch)
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds(given.target)):
        (folder / "corpus" / f"seed-{number}").write_bytes(seed)
    for earlier in folder.glob("find-*"):  # tried again, to see whether it is mended
        earlier.replace(folder / "corpus" / earlier.name)
    # libFuzzer ends its process when it is done, so it gets one of its own.
    worker = subprocess.run([sys.executable, *sys.argv, "--worker"], check=False)
    finds = sorted(folder.glob("find-*"))
    print(*finds or ["Nothing was found."], sep="\n")
    sys.exit(bool(finds or worker.returncode))


if __name__ == "__main__":
    main()

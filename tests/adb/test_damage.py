"""Damaged answers that once raised, or took minutes. scripts/fuzz.py looks for more."""

import io
import struct
import zlib
from importlib.metadata import distribution
from zipfile import ZIP_DEFLATED, ZIP_LZMA, ZIP_STORED, ZipFile

import pytest
from PIL import Image

from phone_agent.adb import apk, dumps, server
from phone_agent.adb.screencap import decode

REAL_APK = distribution("uiautomator2").locate_file("uiautomator2/assets/app-uiautomator.apk")
MANIFEST, TABLE = "AndroidManifest.xml", "resources.arsc"
DIGITS = "7" * 5000  # Python refuses to make a number of more than 4,300
MANY = 300_000
SCREEN = (540, 1200)


@pytest.mark.parametrize("size", [f"540x{DIGITS}", "0x0"], ids=["long", "zero"])
def test_a_size_that_no_screen_has_is_passed_over(size):
    said = f"Physical size: 540x1200\nOverride size: {size}"
    assert dumps.touch_size(said, SCREEN) == SCREEN


def test_an_endless_id_is_passed_over():
    assert dumps.other_users(f"UserInfo{{{DIGITS}:a}} UserInfo{{10:Work}}") == [10]
    assert dumps.logical_displays(f"DisplayViewport{{displayId={DIGITS}, 'local:4'}}") == {}


def test_a_tree_with_an_endless_number():
    tree = '<hierarchy><node text="{}" bounds="[0,0][9,{}]"/></hierarchy>'
    assert dumps.elements(tree.format("Tea", DIGITS), SCREEN) == []
    assert dumps.elements(tree.format(f"&#{DIGITS};", 9), SCREEN) is None


@pytest.mark.parametrize(
    "filler",
    ["\n", " ", "\t ", "WINDOW MANAGER LAST ANR", "mFocusedApp=", "mCurrentFocus=Window{a "],
)
def test_a_long_run_of_one_thing_is_read_past(filler):
    filler = "x" + filler * (MANY // len(filler)) + "x\n"
    focus = "mCurrentFocus=Window{1a u0 org.tea/.Menu}"
    assert dumps.window(filler + focus).package == "org.tea"
    assert dumps.activities(filler + "org.tea/.Menu") == {"org.tea": "org.tea/.Menu"}
    assert server.parse_devices(filler + "T3A device") == [server.Attached("T3A", "device")]
    assert server.parse_services(filler + "a _adb._tcp 192.0.2.8:55")[0].name == "a"


def png_chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png(size):
    Image.new("RGB", size).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def test_a_picture_of_no_screens_shape_is_none():
    assert decode(png((18, 40))).size == (18, 40)
    assert decode(png((1, 720))) is None
    assert decode(struct.pack("<4I", 1, 720, 1, 1) + bytes(4 * 720)) is None


def test_a_png_that_would_unpack_to_too_much_is_none():
    whole = png((18, 40))
    vast = png_chunk(b"IHDR", struct.pack(">II", 60_000, 60_000) + whole[24:29])
    assert decode(whole[:8] + vast + whole[33:]) is None
    comment = png_chunk(b"zTXt", b"a\0\0" + zlib.compress(bytes(2_000_000)))
    assert decode(whole[:33] + comment + whole[33:]) is None


def test_a_png_that_ends_in_its_header_is_none():
    assert decode(png((18, 40))[:18]) is None


@pytest.fixture(scope="module")
def files():
    with ZipFile(str(REAL_APK)) as real:
        return {name: real.read(name) for name in (MANIFEST, TABLE)}


def zipped(files, packing=ZIP_STORED):
    with ZipFile(file := io.BytesIO(), "w", packing) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return file.getvalue()


def labels(*apks):
    return apk.labels([io.BufferedReader(io.BytesIO(data)) for data in apks], "en")


def test_a_damaged_split_leaves_the_names_in_the_base(files):
    assert labels(zipped(files, ZIP_DEFLATED), b"PK") == ["ATX"]


def test_a_packing_that_android_does_not_know_is_not_unpacked(files):
    assert labels(zipped(files, ZIP_LZMA)) == []


@pytest.mark.slow
def test_a_manifest_that_lies_about_its_attributes_is_given_up(files):
    """Each element says that it has 65,535, all in the same place."""
    element = struct.pack("<HHI8x4xIHHH6x20x", 0x102, 16, 56, 0, 20, 0, 0xFFFF)
    manifest = files[MANIFEST] + element * 5000
    manifest = manifest[:4] + struct.pack("<I", len(manifest)) + manifest[8:]
    assert labels(zipped(files | {MANIFEST: manifest})) == []

import os
import random
from datetime import date
from fractions import Fraction

import pytest
from pydantic import BaseModel

from phone_agent.config.settings import load_settings
from phone_agent.core.errors import BadInput, Refused
from phone_agent.planning import Sourced, Tool
from phone_agent.planning.tools import MOST_LOOKUPS, Toolbox
from phone_agent.planning.tools.builtin import builtin_tools


def toolbox(*own, lang="en", **settings):
    return Toolbox([*builtin_tools(load_settings(lang=lang, **settings)), *own], lang)


def calculate(expression):
    return toolbox().use("calculate", {"expression": expression})


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("0.1 + 0.2", "0.3"),
        ("19.99 * 3 - 5", "54.97"),
        ("1/3 * 3", "1"),
        ("1/3", "1/3 ≈ 0.333333333333333"),
        ("2^64 + 1", "18446744073709551617"),
        ("1 + 2^3", "9"),
        ("-2**2 + 2**-2", "-3.75"),
        ("min(299,278,329)", "278"),
        ("sum(1, 2.5) + max(4) + abs(-1)", "8.5"),
        ("max([299, 278]) - min((299, 278))", "21"),
        ("round(2.675, 2)", "2.68"),
        ("round(-2.5)", "-3"),
        ("floor(7/2) + ceil(7/2) + 7 // 2 + 7 % 2", "11"),
        ("30 / 15%", "200"),
        ("（￥２９９－２７８）×２÷４ =", "10.5"),
        (" 1e3 +\n 1e-3", "1000.001"),
    ],
)
def test_arithmetic_is_exact(expression, value):
    assert calculate(expression).output == value


def test_random_sums_agree_with_fractions():
    tools, rng = toolbox(), random.Random(7)
    for _ in range(100):
        a, b, c = (f"{rng.randint(0, 9999)}.{rng.randint(1, 99):02}" for _ in range(3))
        output = tools.use("calculate", {"expression": f"({a} - {b}) / {c} * {a}"}).output
        expected = (Fraction(a) - Fraction(b)) / Fraction(c) * Fraction(a)
        assert Fraction(output.split()[0]) == expected


@pytest.mark.parametrize(
    ("expression", "why"),
    [
        *((text, "not arithmetic") for text in ("", "price", "True + 1", "'a' * 3", "1j", "5²")),
        *((text, "not arithmetic") for text in ("(1).real", "2 ** 0.5", "min()", "1 << 9", "\0")),
        ("(" * 240 + "1" + ")" * 240, "not arithmetic"),
        ("1 / (2 - 2)", "zero"),
        ("0 ** -1", "zero"),
        ("9**9**9", "300 digits"),
        ("1e999999999", "300 digits"),
        ("round(1, 10**9)", "300 digits"),
        *((f"min({text})", "ambiguous") for text in ("1,299", "120,000", "120,500, 99")),
        ("1+" * 300, "500 characters"),
    ],
)
def test_what_is_not_arithmetic_is_an_observation(expression, why):
    used = calculate(expression)
    assert not used.ok
    assert why in used.output


def test_the_calculator_runs_no_code(tmp_path):
    assert not calculate(f"open({str(tmp_path / 'made')!r}, 'w')").ok
    assert not (tmp_path / "made").exists()


@pytest.fixture
def folder(tmp_path):
    for name in ("lists", "lists-private"):
        (tmp_path / name).mkdir()
    (tmp_path / "lists" / "清单.txt").write_bytes("\ufeff茶\r\ncoffee\r\n".encode())
    (tmp_path / "lists-private" / "diary.txt").write_text("private", encoding="utf-8")
    return (tmp_path / "lists").resolve()


def read(folder, path, **more):
    return toolbox(read_folders=[str(folder)]).use("read_file", {"path": str(path), **more})


def test_a_file_is_read_by_either_path_and_a_folder_is_listed(folder):
    for path in ("清单.txt", folder / "清单.txt"):
        used = read(folder, path)
        assert (used.output, used.origin) == ("茶\ncoffee\n", str(folder / "清单.txt"))
    assert read(folder, ".").output == "清单.txt"


def test_nothing_outside_the_folder_is_read_or_shown_to_exist(folder):
    private = folder.with_name("lists-private")
    paths = [private / "diary.txt", private / "absent.txt", "../lists-private/diary.txt", ".."]
    if os.name != "nt":
        (folder / "link").symlink_to(private)
        paths.append("link/diary.txt")
    assert {read(folder, path).output for path in paths} == {
        f"That is outside the folders that you may read: {folder}."
    }


def test_a_bad_file_is_an_observation(folder):
    (folder / "photo.jpg").write_bytes(b"\xff\xd8\xff\xe0")
    (folder / "huge.txt").write_bytes(b"x" * 1_000_001)
    cases = {"photo.jpg": "not UTF-8", "huge.txt": "limit", "absent": "no file", "a\0b": ""}
    if hasattr(os, "mkfifo"):
        os.mkfifo(folder / "pipe")
        cases["pipe"] = "no file"
    for path, why in cases.items():
        used = read(folder, path)
        assert not used.ok
        assert why in used.output


def test_long_output_is_cut_and_marked_and_can_be_read_on(folder):
    (folder / "long.txt").write_text("a" * 1900 + "b" * 2000, encoding="utf-8")
    first = read(folder, "long.txt").output
    assert first == "a" * 1900 + "\n[cut: only the first 1900 of 3900 characters are shown]"
    assert read(folder, "long.txt", start=1900).output == "b" * 2000


@pytest.mark.parametrize("lang", ["en", "cn"])
def test_only_the_calculator_is_on_until_settings_add_more(folder, lang):
    assert list(toolbox(lang=lang).tools) == ["calculate"]
    tools = toolbox(lang=lang, read_folders=[str(folder)], tavily_api_key="key", read_web=True)
    assert list(tools.tools) == ["calculate", "read_file", "search_web", "read_page"]
    assert str(folder) in tools.tools["read_file"].description


def test_bad_settings_are_named(folder):
    with pytest.raises(BadInput, match="read_folders"):
        toolbox(read_folders=[str(folder / "absent")])
    with pytest.raises(BadInput, match="searxng_url"):
        toolbox(searxng_url="localhost:8888")


class Parcel(BaseModel):
    city: str
    due: date


def track(number: int, express: bool = False) -> Parcel:
    """Where a parcel is."""
    return Parcel(city={7: "杭州"}[number], due=date(2027, 1, 2 if express else 5))


def test_a_users_function_is_a_typed_tool():
    tools = toolbox(track)
    assert tools.tools["track"].description == "Where a parcel is."
    assert tools.tools["track"].parameters["required"] == ["number"]
    assert tools.use("track", {"number": "7"}).output == '{"city":"杭州","due":"2027-01-05"}'
    assert "number: Input should be a valid integer" in tools.use("track", {"number": "x"}).output
    assert tools.use("track", {"number": 8}).output == "KeyError: 8"
    assert "calculate, track" in tools.use("trak", {}).output


def test_a_tool_may_be_async_name_its_source_or_stop_the_run():
    async def stock():
        return Sourced("3 left", "warehouse")

    def refuse():
        raise Refused("No.")

    used = toolbox(stock).use("stock", {})
    assert (used.output, used.origin) == ("3 left", "warehouse")
    with pytest.raises(Refused):
        toolbox(refuse).use("refuse", {})


def test_a_function_that_json_cannot_call_is_refused_at_once():
    def needs_a_toolbox(tools: Toolbox): ...

    for bad in (needs_a_toolbox, lambda *numbers: 0, "track"):
        with pytest.raises(BadInput):
            Tool(bad)


@pytest.mark.parametrize(("cache", "outputs"), [(True, "2 2"), (False, "2 3")])
def test_a_repeated_lookup_is_cached_but_an_error_is_not(cache, outputs):
    calls, earlier = [], []

    def count():
        calls.append(1)
        if len(calls) == 1:
            raise TimeoutError
        return len(calls)

    tools = toolbox(Tool(count, cache=cache))
    for _ in range(3):
        earlier.append(tools.use("count", {}, earlier))
    assert [used.output for used in earlier[1:]] == outputs.split()
    assert [used.cached for used in earlier] == [False, False, cache]


def test_lookups_come_to_an_end():
    used = toolbox().use("calculate", {"expression": "2"}, [calculate("1")] * MOST_LOOKUPS)
    assert "used up" in used.output

"""Imports point one way. See docs/architecture.md."""

import ast

from tests.support import ROOT

PACKAGE = ROOT / "phone_agent"
BOTTOM_UP = """
    actions core config records perception
    adb model runs guards memory engine flows planning agent sandbox terminal mcp cli compat
""".split()  # noqa: SIM905


def imports():
    for path in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom):
                names = [f"{node.module}.{alias.name}" for alias in node.names]
            else:
                names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            for name in names:
                if name.startswith("phone_agent."):
                    yield path.relative_to(PACKAGE), name.split(".")[1]


def layer(path):
    return path.parts[0].removesuffix(".py")


def test_no_layer_imports_one_above_it():
    upward = {
        (path.as_posix(), target)
        for path, target in imports()
        if layer(path) in BOTTOM_UP and BOTTOM_UP.index(target) > BOTTOM_UP.index(layer(path))
    }
    # Only the addresses of Open-AutoGLM's names
    assert upward == {("actions/handler.py", "compat"), ("actions/__init__.py", "core")}


def test_every_module_has_a_layer_or_is_a_way_in():
    found = {layer(path.relative_to(PACKAGE)) for path in PACKAGE.rglob("*.py")}
    ways_in = {"__init__", "__main__", "device_factory", "hdc", "xctest", "agent_ios"}
    assert found == {*BOTTOM_UP, *ways_in}


def test_only_the_command_line_knows_the_built_in_phone():
    assert {layer(path) for path, target in imports() if target == "sandbox"} == {"cli", "sandbox"}

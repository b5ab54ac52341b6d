"""The names in docs/python.md, as an editor and a type checker see them."""

import re
import subprocess
import sys
from importlib import import_module

import pytest

from tests.support import ROOT

PUBLIC = {
    "phone_agent": "Agent Callbacks Outcome Run Settings Status Stop load_settings",
    "phone_agent.actions": "Tap Finish",
    "phone_agent.records": "Started Ended",
    "phone_agent.model": "DIALECTS Dialect Reading Turn Unreadable register_dialect",
    "phone_agent.planning": "Tool Sourced Subtask",
    "phone_agent.agent": "Agent",
}


@pytest.mark.parametrize("name", PUBLIC)
def test_dir_lists_them(name):
    module = import_module(name)
    assert set(PUBLIC[name].split()) <= set(dir(module))
    assert all(hasattr(module, each) for each in dir(module))
    with pytest.raises(AttributeError, match=f"{name}.*Misspelt"):
        _ = module.Misspelt


@pytest.mark.slow
def test_a_type_checker_knows_their_types_and_refuses_a_wrong_name(tmp_path):
    lines = [f"from {module} import Misspelt as wrong_{n}" for n, module in enumerate(PUBLIC)]
    names = [f"{module}.{name}" for module in PUBLIC for name in PUBLIC[module].split()]
    lines += [f"import {', '.join(PUBLIC)}", *(f"reveal_type({name})" for name in names)]
    (script := tmp_path / "script.py").write_text("\n".join(lines), encoding="utf-8")
    command = [sys.executable, "-m", "mypy", script]
    said = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8").stdout
    assert re.findall(r'Module "(.*)" has no attribute "Misspelt"', said) == list(PUBLIC), said
    assert said.count(": error: ") == len(PUBLIC), said
    types = re.findall('Revealed type is "(.*)"', said)
    assert len(types) == len(names) and "Any" not in types

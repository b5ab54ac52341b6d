"""Imports point one way, and the code keeps its shape. See docs/architecture.md."""

import ast
from collections import Counter, defaultdict
from graphlib import TopologicalSorter

from tests.support import ROOT

PACKAGE = ROOT / "phone_agent"
BOTTOM_UP = """
    shipped language
    actions core config records perception adb model runs guards memory notify engine flows
    routes planning schedules jobs agent sandbox doctor terminal mcp server cli compat
    __init__ __main__
""".split()  # noqa: SIM905
SOURCES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): ast.parse(
        path.read_text("utf-8")
    )
    for path in PACKAGE.rglob("*.py")
}


def imported(tree):
    """Each module that a source imports: at its top, in a function or only for its types."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "Imports are absolute."
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in SOURCES else node.module for name in names)


def without_type_imports(tree):
    kept = (node for node in tree.body if not ast.unparse(node).startswith("if TYPE_CHECKING"))
    return ast.Module(list(kept), [])


# The built-in phone's apps are handed the phone that holds them, and may name its type.
IMPORTS = {
    module: set(imported(without_type_imports(tree) if ".sandbox." in module else tree))
    for module, tree in SOURCES.items()
}
OWN_IMPORTS = {module: names & SOURCES.keys() for module, names in IMPORTS.items()}


def layer(module):
    return [*module.split("."), "__init__"][1]


def importers(*libraries):
    return {
        module.removeprefix("phone_agent.")
        for module, names in IMPORTS.items()
        if any({name, name.partition(".")[0]} & {*libraries} for name in names)
    }


def test_no_layer_imports_one_above_it():
    assert {layer(module) for module in SOURCES} == set(BOTTOM_UP)
    upward = [
        (module, target)
        for module, targets in OWN_IMPORTS.items()
        for target in targets
        if BOTTOM_UP.index(layer(target)) > BOTTOM_UP.index(layer(module))
    ]
    assert upward == []


def test_no_modules_import_each_other_in_a_circle():
    TopologicalSorter(OWN_IMPORTS).prepare()  # its CycleError names the circle


def test_no_folders_in_a_layer_import_each_other_in_a_circle():
    def part(module):
        return ".".join(module.split(".")[:3])

    graph = defaultdict(set)
    for module, targets in OWN_IMPORTS.items():
        graph[part(module)] |= set(map(part, targets)) - {part(module)}
    TopologicalSorter(graph).prepare()


def test_only_the_root_and_compat_import_by_name_at_run_time():
    """The tests above cannot see such an import."""
    lazy = {module for module, names in IMPORTS.items() if "phone_agent.core.lazy" in names}
    assert lazy == {"phone_agent", "phone_agent.compat.names"}


def test_at_most_eight_files_are_at_the_root():
    assert len([path for path in PACKAGE.iterdir() if path.is_file()]) <= 8


CLASSES = [
    (module, node)
    for module, tree in SOURCES.items()
    for node in ast.walk(tree)
    if isinstance(node, ast.ClassDef)
]


def test_every_class_has_a_docstring():
    assert [(module, node.name) for module, node in CLASSES if not ast.get_docstring(node)] == []


def test_no_two_classes_share_a_name():
    names = Counter(node.name for _, node in CLASSES)
    assert [name for name, times in names.items() if times > 1] == []


def test_a_run_never_knows_the_built_in_phone():
    users = {
        layer(module) for module, targets in OWN_IMPORTS.items() if "sandbox" in map(layer, targets)
    }
    assert users == {"sandbox", "doctor", "terminal", "cli"}


def test_only_perception_reads_a_screen():
    users = importers("phone_agent.perception.opencv", "onnxruntime", "rapidocr")
    assert {module for module in users if not module.startswith(("perception.", "sandbox."))} == {
        "model.images",  # encodes a PNG
        "flows.replay.image_match",  # compares a recorded picture with another
        "memory.meaning",  # embeds text
    }


def test_opencv_is_set_up_before_any_thread_can_use_it():
    assert importers("cv2") == {"perception.opencv"}

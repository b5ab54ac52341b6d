"""The pytest plugin. Every pytest run on the machine loads it, so it imports nothing else of ours
until it meets a flow or the `phone` fixture."""

from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from phone_agent.flows import is_flow_file

if TYPE_CHECKING:
    from phone_agent.flows.testing.fixture import PhoneFixture

_FIXTURE = pytest.StashKey["PhoneFixture"]()


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("phone-agent").addoption
    many: dict[str, Any] = {"action": "append", "default": []}
    add("--phone-id", **many, metavar="ID[@HOST:PORT]", help="a phone; several share the tests")
    add("--phone-set", **many, metavar="NAME=VALUE", help="a parameter of the flows")
    add("--phone-grant", **many, metavar="LABEL", help="a risky control that flows may press")
    add("--phone-retries", type=int, default=0, metavar="N", help="run a failed flow again")
    add("--phone-heal", action="store_true", help="let the model mend a recording that is lost")
    add("--phone-reports", metavar="FOLDER", help="where the reports of failures go")
    add("--phone-flow", **many, metavar="FILE", help="a flow to run, whatever its name")


@pytest.hookimpl(wrapper=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, object, object]:
    """Ask xdist for one worker a phone, before it reads its options."""
    phones = list(dict.fromkeys(config.option.phone_id))
    if len(phones) > 1 and not hasattr(config, "workerinput"):
        if not hasattr(config.option, "numprocesses"):
            raise pytest.UsageError("Several phones need the xdist plugin, which is turned off.")
        config.option.numprocesses, config.option.maxschedchunk = len(phones), 1
        config.pluginmanager.register(_Phones(phones))
    return (yield)


class _Phones:
    """Lends each worker a phone. One that replaces a crashed worker gets that one's."""

    def __init__(self, free: list[str]) -> None:
        self.free = free

    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["phone_id"] = self.free.pop(0)

    def pytest_testnodedown(self, node: Any) -> None:
        self.free.append(node.workerinput["phone_id"])


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if not is_flow_file(file_path.name):
        return None
    from phone_agent.flows.testing.items import FlowFile

    return FlowFile.from_parent(parent, path=file_path)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(session: pytest.Session, items: list[pytest.Item]) -> None:
    """In a path among its arguments, pytest would take `[` and `::` for the name of a test."""
    for file in session.config.option.phone_flow:
        from phone_agent.flows.testing.items import FlowFile, printable

        path = Path(file).absolute()
        name = printable(Path(file).as_posix())
        items += session.genitems(FlowFile.from_parent(session, path=path, nodeid=name))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if _FIXTURE in item.stash and call.when != "teardown":
        item.stash[_FIXTURE].hear(report, call.excinfo.value if call.excinfo else None)
    return report


@pytest.hookimpl(tryfirst=True)
def pytest_report_teststatus(report: pytest.TestReport) -> tuple[str, str, str] | None:
    facts = dict(getattr(report, "user_properties", ()))
    is_flaky = report.when == "call" and report.passed and "flaky" in facts and "run" in facts
    return ("passed", "R", "FLAKY") if is_flaky else None


@pytest.fixture
def phone(request: pytest.FixtureRequest) -> Iterator["PhoneFixture"]:
    """An Android phone with a flow's verbs: `phone.tap("OK")`, `phone.see("Saved")`."""
    from phone_agent.flows.testing.fixture import PhoneFixture

    with closing(PhoneFixture.opened(request.node)) as fixture:
        request.node.stash[_FIXTURE] = fixture
        yield fixture

"""`phone-agent test`: checks every flow and phone, then hands the flows to pytest."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from phone_agent.adb.phone import Phone
from phone_agent.config.settings import load_settings
from phone_agent.core.errors import BadInput, Status
from phone_agent.flows import is_flow_file
from phone_agent.flows.format.fields import suggest
from phone_agent.flows.format.flow import Flow, load_flow
from phone_agent.flows.runner.runner import prepare
from phone_agent.flows.testing.items import own_params, phone_flags
from phone_agent.guards.secrets import Secrets

# What is wrong with the set-up comes first, since it makes the other results worth little.
_WORST_FIRST = (
    Status.BAD_INPUT,
    Status.UNAVAILABLE,
    Status.FAILED,
    Status.NEEDS_PERSON,
    Status.LIMIT,
)


def choose(
    paths: Sequence[Path], params: Mapping[str, str], tags: Collection[str], skip: Collection[str]
) -> list[Path]:
    """The files to run. Every flow is checked, and all the faults are told at once."""
    files = list({file.resolve(): file for path in paths for file in _files(path)}.values())
    flows, faults = list[Flow](), list[str]()
    secrets = Secrets(load_settings())
    for file in files:
        try:
            if file.suffix != ".py":
                flows.append(flow := load_flow(file))
                if _tagged(flow, tags, skip):
                    prepare(flow, own_params(flow, params), secrets)
        except BadInput as fault:
            faults.append(secrets.scrub(str(fault)))
    if faults:
        raise BadInput("\n".join(dict.fromkeys(faults)))
    known = sorted({name for flow in flows for name in flow.params})
    for name in params.keys() - known:
        raise BadInput(f"No flow has the parameter `{name}`. {suggest(name, known)}")
    left_out = {flow.path for flow in flows if not _tagged(flow, tags, skip)}
    if len(left_out) == len(files):
        known = sorted({tag for flow in flows for tag in flow.tags})
        raise BadInput(f"No flow has the tags asked for. Their tags: {', '.join(known) or 'none'}.")
    return [file for file in files if file not in left_out]


def run_suite(
    files: Sequence[Path],
    phones: Sequence[str],
    options: Sequence[str],
    *,
    junit: Path | None,
    reports: Path | None,
) -> int:
    """Gives the exit code. `options` are pytest's; settings come from the environment."""
    for phone in phones or [""]:
        Phone.find(load_settings(**phone_flags(phone)))
    tests = [str(file.absolute()) for file in files if file.suffix == ".py"]
    arguments = [f"--phone-flow={file}" for file in files if file.suffix != ".py"]
    arguments += [*(f"--phone-id={phone}" for phone in phones), *options]
    # The project's own options, such as -m or -n, would leave flows out or crowd one phone.
    os.environ["PYTEST_ADDOPTS"] = ""
    arguments += ["-o", "addopts="]
    arguments += ["--no-header", "--tb=short", "-rN", "-p", "no:cacheprovider"]
    arguments += ["-o", "junit_suite_name=phone-agent"]
    arguments += ["-W", "ignore:Module already imported:pytest.PytestAssertRewriteWarning"]
    if junit:
        if junit.suffix.lower() in (".yaml", ".yml", ".py"):
            raise BadInput(f"--junit would write over {junit}. Name a file such as junit.xml.")
        arguments.append(f"--junit-xml={_writable(junit)}")
    if reports:
        _writable(reports / ".probe").unlink()
        arguments.append(f"--phone-reports={reports}")
    if not tests:
        # Flows alone owe nothing to the pytest settings and plugins of the project round them.
        os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
        arguments += ["-p", "phone_agent.flows.plugin", "-p", "xdist.plugin", "--assert=plain"]
        arguments += ["--noconftest", "-c", os.devnull, "--rootdir=.", "--ignore-glob=*"]
    results = _Results()
    code = pytest.main([*arguments, *tests], plugins=[results])
    if code == pytest.ExitCode.INTERRUPTED and not results.unreadable:
        return Status.INTERRUPTED.exit_code
    if code == pytest.ExitCode.TESTS_FAILED:
        statuses = {results.statuses.get(test, Status.FAILED) for test in results.failed}
        return next((one for one in _WORST_FIRST if one in statuses), Status.FAILED).exit_code
    return 0 if code == pytest.ExitCode.OK else Status.BAD_INPUT.exit_code


@dataclass(eq=False)
class _Results:
    """A pytest plugin that learns why tests failed, from whichever worker ran them."""

    failed: set[str] = field(default_factory=set)
    statuses: dict[str, Status] = field(default_factory=dict)
    unreadable: bool = False

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self.unreadable |= report.failed

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed:
            self.failed.add(report.nodeid)
        if status := dict(report.user_properties).get("status"):
            self.statuses[report.nodeid] = Status(status)


def _writable(file: Path) -> Path:
    """Find out now, not after the tests have run."""
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.open("ab").close()
    except OSError as error:
        raise BadInput(f"Cannot write {error.filename}: {error.strerror}.") from error
    return file


def _files(path: Path) -> list[Path]:
    if not os.path.exists(path):  # noqa: PTH110  Path's raises on a long name
        raise BadInput(f"There is no file or folder {path}.")
    if not path.is_dir():
        return [path]
    found = []
    for folder, folders, names in os.walk(path):
        folders[:] = [name for name in folders if name[0] != "." and name != "node_modules"]
        shown = (name for name in names if name[0] != ".")
        found += [Path(folder, name) for name in shown if is_flow_file(name)]
    if not found:
        raise BadInput(f"{path} holds no *.flow.yaml file.")
    return sorted(found)


def _tagged(flow: Flow, tags: Collection[str], skip: Collection[str]) -> bool:
    own = {tag.casefold() for tag in flow.tags}
    wanted = not tags or any(tag.casefold() in own for tag in tags)
    return wanted and not any(tag.casefold() in own for tag in skip)

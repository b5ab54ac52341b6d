"""`phone-agent test`: checks every flow and phone, then hands the flows to pytest."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import pytest

from phone_agent.adb.phone import Phone
from phone_agent.config.lang import chosen_lang
from phone_agent.config.settings import load_settings
from phone_agent.core.errors import BadInput, Status
from phone_agent.flows.format.fields import suggest
from phone_agent.flows.format.flow import Flow
from phone_agent.flows.format.loading import load_flow
from phone_agent.flows.maestro.workspace import Workspace
from phone_agent.flows.runner.preparing import prepare
from phone_agent.flows.testing.finding import maestro_tags, tests_in, workspace_at
from phone_agent.flows.testing.in_chinese import ChineseReporter
from phone_agent.flows.testing.index import SuiteIndex
from phone_agent.flows.testing.items import own_params, phone_flags
from phone_agent.guards.secrets import Secrets
from phone_agent.language import in_lang, joined, listed, relayed, tr

# What is wrong with the set-up comes first, since it makes the other results worth little.
_WORST_FIRST = (
    Status.BAD_INPUT,
    Status.UNAVAILABLE,
    Status.FAILED,
    Status.NEEDS_PERSON,
    Status.LIMIT,
)


@dataclass
class Suite:
    """The files to run, in order."""

    files: list[Path]
    sequence: list[Path] = field(default_factory=list)
    """Those that must run one after the other."""
    stops_at_failure: bool = False
    output: Path | None = None


def choose(
    paths: Sequence[Path], params: Mapping[str, str], tags: Collection[str], skip: Collection[str]
) -> Suite:
    """Every flow is checked, and all the faults are told at once."""
    spaces = {path: workspace_at(path) for path in paths}
    found = {
        file.resolve(): (file, path) for path in paths for file in tests_in(path, spaces[path])
    }
    flows, wanted, faults = list[Flow](), dict[Path, Flow | None](), list[str]()
    secrets = Secrets(load_settings())
    for file, path in found.values():
        space = spaces[path] or Workspace()
        chosen = partial(_tagged, tags=[*tags, *space.tags], skip=[*skip, *space.skip])
        try:
            if file.suffix == ".py":
                wanted[file] = None
            elif (labels := maestro_tags(file)) is None or chosen(labels):
                flows.append(flow := load_flow(file))
                if chosen(flow.tags):
                    prepare(flow, own_params(flow, params), secrets)
                    wanted[file] = flow
        except BadInput as fault:
            faults.append(secrets.scrub(str(fault)))
    if faults:
        raise BadInput(joined("\n", dict.fromkeys(faults)))
    known = sorted({name for flow in flows for name in flow.params})
    if not any(flow.is_maestro for flow in flows):  # whose -e need not be used
        for name in params.keys() - known:
            raise BadInput(
                tr(
                    "No flow has the parameter `{name}`. {hint}",
                    name=name,
                    hint=suggest(name, known),
                )
            )
    if not wanted:
        theirs = (tag for file, _ in found.values() for tag in maestro_tags(file) or ())
        known = sorted({*(tag for flow in flows for tag in flow.tags), *theirs})
        raise BadInput(
            tr(
                "No flow has the tags asked for. Their tags: {tags}.",
                tags=listed(known) or tr("none"),
            )
        )
    space = next(filter(None, spaces.values()), Workspace())
    titles = {flow.title_with(params): file for file, flow in wanted.items() if flow}
    first = [titles[name] for name in dict.fromkeys(space.order) if name in titles]
    if lost := [name for name in space.order[: len(first)] if name not in titles]:
        raise BadInput(
            tr(
                "`flowsOrder` has `{name}` before other flows, but it is not to be run.",
                name=lost[0],
            )
        )
    files = [*first, *(file for file in wanted if file not in first)]
    return Suite(files, first, space.stops_at_failure, Path(space.output) if space.output else None)


def run_suite(
    suite: Suite,
    phones: Sequence[str],
    options: Sequence[str],
    *,
    junit: Path | None,
    reports: Path | None,
) -> int:
    """Gives the exit code. `options` are pytest's; settings come from the environment."""
    files, reports = suite.files, reports or suite.output
    if suite.sequence and len(set(phones)) > 1:
        raise BadInput(
            tr("The workspace's `flowsOrder` cannot be kept on several phones. Name one.")
        )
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
            raise BadInput(
                tr("--junit would write over {path}. Name a file such as junit.xml.", path=junit)
            )
        arguments.append(f"--junit-xml={_writable(junit)}")
    if reports:
        _writable(reports / ".probe").unlink()
        arguments.append(f"--phone-reports={reports}")
    if not tests:
        # Flows alone owe nothing to the pytest settings and plugins of the project round them.
        os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
        arguments += ["-p", "phone_agent.flows.plugin", "-p", "xdist.plugin", "--assert=plain"]
        arguments += ["--noconftest", "-c", os.devnull, "--rootdir=.", "--ignore-glob=*"]
    results = _Results({file.absolute() for file in suite.sequence if suite.stops_at_failure})
    settings = load_settings()
    index = SuiteIndex((reports or settings.home).absolute() / "index.html", settings.lang)
    if settings.lang == "cn":
        reporter = ChineseReporter(index, settings.quiet)
        with reporter.instead_of_pytest():
            code = pytest.main([*arguments, *tests], plugins=[results, index, reporter])
    else:
        code = pytest.main([*arguments, *tests], plugins=[results, index])
    if code == pytest.ExitCode.INTERRUPTED and not results.unreadable:
        return Status.INTERRUPTED.exit_code
    if code == pytest.ExitCode.TESTS_FAILED:
        statuses = {results.statuses.get(test, Status.FAILED) for test in results.failed}
        return next((one for one in _WORST_FIRST if one in statuses), Status.FAILED).exit_code
    return 0 if code == pytest.ExitCode.OK else Status.BAD_INPUT.exit_code


@dataclass(eq=False)
class _Results:
    """A pytest plugin that learns why tests failed, from whichever worker ran them."""

    sequence: set[Path]
    """The flows that are skipped once one of them has failed."""
    failed: set[str] = field(default_factory=set)
    statuses: dict[str, Status] = field(default_factory=dict)
    unreadable: bool = False

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self.unreadable |= report.failed

    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        if self.failed and item.path in self.sequence:
            pytest.skip(in_lang(tr("An earlier flow of `flowsOrder` failed."), chosen_lang()))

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
        raise BadInput(
            tr("Cannot write {path}: {why}.", path=error.filename, why=relayed(error.strerror))
        ) from error
    return file


def _tagged(labels: Collection[str], tags: Collection[str], skip: Collection[str]) -> bool:
    own = {tag.casefold() for tag in labels}
    wanted = not tags or any(tag.casefold() in own for tag in tags)
    return wanted and not any(tag.casefold() in own for tag in skip)

"""A flow file as a pytest test, and what such a test shares with the `phone` fixture."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pytest

from phone_agent.config.lang import chosen_lang
from phone_agent.config.settings import Settings, load_settings
from phone_agent.config.text import safe
from phone_agent.core.errors import BadInput, Status, Stop
from phone_agent.core.outcome import Outcome
from phone_agent.flows.format.flow import Flow, parse_assignments
from phone_agent.flows.format.loading import load_flow
from phone_agent.guards.secrets import Secrets
from phone_agent.language import edited, in_lang, tr
from phone_agent.records import FlowStep

REPORT = tr("\nReport: ")
"""What leads to the report's path at the end of a failure's message."""
# As marks, these tags would change how a flow is run or judged.
_ACTIVE_MARKS = {
    *("skip", "skipif", "xfail", "parametrize", "usefixtures", "filterwarnings"),
    *("timeout", "flaky"),
}


class FlowFile(pytest.File):
    """A flow file as pytest collects it. It holds one test."""

    def collect(self) -> Iterator["FlowTest"]:
        here = self.config.invocation_params.dir
        try:
            flow = load_flow(
                self.path.relative_to(here) if here in self.path.parents else self.path
            ).granting(self.config.option.phone_grant)
            params = own_params(flow, parse_assignments(self.config.option.phone_set))
        except BadInput as error:
            raise self.CollectError(in_lang(printable(str(error)), chosen_lang())) from None
        name = " ".join(printable(flow.title_with(params)).split())
        yield FlowTest.from_parent(self, name=name, flow=flow, params=params)


class FlowTest(pytest.Item):
    """The test that runs one flow. The flow's tags are its marks."""

    def __init__(self, *, flow: Flow, params: dict[str, str], **more: Any) -> None:
        super().__init__(**more)
        self.flow, self.params = flow, params
        for tag in flow.tags:
            self.extra_keyword_matches.add(tag)
            self.user_properties.append(("tag", tag))
            if tag.isidentifier() and tag[0] != "_" and tag not in _ACTIVE_MARKS:
                self.config.addinivalue_line("markers", f"{tag}: a tag of a flow")
                self.add_marker(tag)

    def runtest(self) -> None:
        """Only a failure is tried again: a refusal or a lost phone would end the same way."""
        outcome, tries = self._run(), 1
        while outcome.status is Status.FAILED and tries <= self.config.option.phone_retries:
            _report(self, outcome)
            outcome, tries = self._run(), tries + 1
        message = conclude(self, outcome, retried=tries > 1)
        if not outcome.ok:
            pytest.fail(message, pytrace=False)

    def _run(self) -> Outcome:
        from phone_agent.engine.session import run_session
        from phone_agent.flows.runner.preparing import flow_spec
        from phone_agent.flows.runner.runner import run_flow

        flow, params, heal = self.flow, self.params, self.config.option.phone_heal
        try:
            spec = flow_spec(settings_of(self.config), flow, params, heal)
        except Stop as stop:
            return Outcome.of(stop)
        return run_session(
            spec, lambda session: run_flow(session, flow, params, heal=heal, resumable=False)
        )

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


def printable(text: str) -> str:
    """Fit for a terminal and for JUnit, though it has a secret or a file name that is not UTF-8."""
    clean = safe(Secrets(Settings.model_construct()).scrub(text))
    return edited(clean, lambda told: told.encode(errors="replace").decode())


def own_params(flow: Flow, values: Mapping[str, str]) -> dict[str, str]:
    """Of the values for a whole suite, those that this flow takes."""
    return {name: value for name, value in values.items() if name in flow.params or flow.is_maestro}


def phone_flags(phone: str | None) -> dict[str, str]:
    """The settings for `SERIAL`, or for `SERIAL@HOST:PORT` behind another adb server."""
    serial, _, server = (phone or "").partition("@")
    host, colon, port = server.rpartition(":")
    flags = {"device_id": serial, "adb_host": host if colon else server, "adb_port": colon and port}
    return {name: value for name, value in flags.items() if value}


def settings_of(config: pytest.Config) -> Settings:
    """The settings for this process, which has one phone."""
    first = next(iter(config.option.phone_id), None)
    return load_settings(**phone_flags(getattr(config, "workerinput", {}).get("phone_id", first)))


def report_path(config: pytest.Config, run: Path) -> Path:
    if not config.option.phone_reports:
        return run / "report.html"
    folder: Path = config.invocation_params.dir / config.option.phone_reports
    folder.mkdir(parents=True, exist_ok=True)
    return folder / f"{run.name}.html"


def conclude(item: pytest.Item, outcome: Outcome, *, retried: bool = False) -> str:
    """Note the outcome for JUnit and the exit code, report a failure, and give its message."""
    message = printable(outcome.message)
    item.user_properties.append(("status", outcome.status.value))
    if outcome.run:
        settings = settings_of(item.config)
        facts = {"phone": settings.device_id, "run": outcome.run, "calls": outcome.usage.calls}
        item.user_properties += [fact for fact in facts.items() if fact[1] is not None]
        stumbled = outcome.ok and _had_a_retry(settings.home / "runs" / outcome.run)
        if stumbled or (outcome.ok and retried):
            item.user_properties.append(("flaky", "true"))
        if not outcome.ok:
            message += "\n" + printable(outcome.account())
        if stumbled or not outcome.ok:
            message += _report(item, outcome)
    return in_lang(message, chosen_lang())


def _report(item: pytest.Item, outcome: Outcome) -> str:
    from phone_agent.runs.evidence import Evidence
    from phone_agent.runs.report import write_report

    if not outcome.run:
        return ""
    folder = settings_of(item.config).home / "runs" / outcome.run
    report = write_report(folder, report_path(item.config, folder))
    item.user_properties.append(("report", str(report)))
    crash = tr("\nAn app crashed or did not respond.") if Evidence.of(folder).mishaps else ""
    return crash + REPORT + str(report)


def _had_a_retry(run: Path) -> bool:
    from phone_agent.flows.runner.runner import FLAKY
    from phone_agent.runs.store import StoredRun

    return any(isinstance(it, FlowStep) and it.detail == FLAKY for it in StoredRun(run).records)

"""What is checked before a flow touches the phone: its values, secrets and files."""

from collections.abc import Mapping

from phone_agent.config.settings import Settings
from phone_agent.config.text import PLACEHOLDER as SECRET
from phone_agent.core.errors import BadInput
from phone_agent.engine.session import RunSpec
from phone_agent.flows.format import steps
from phone_agent.flows.format.device_steps import AddMediaStep, DeviceStep, InstallStep
from phone_agent.flows.format.fields import suggest
from phone_agent.flows.format.flow import (
    PLACEHOLDER,
    Flow,
    fill,
    texts,
)
from phone_agent.flows.format.steps import Step
from phone_agent.guards.secrets import Secrets
from phone_agent.language import tr


def check_params(flow: Flow, params: Mapping[str, str]) -> None:
    """Refuse a value that the flow has no use for, and ask for one that it lacks."""
    for name, value in params.items():
        if name not in flow.params and not flow.is_maestro:
            raise BadInput(
                tr(
                    "{file} has no parameter `{name}`. {hint}",
                    file=flow.path,
                    name=name,
                    hint=suggest(name, flow.params),
                )
            )
        if value.encode(errors="replace").decode() != value:
            raise BadInput(tr("The value of `{name}` is not UTF-8 text.", name=name))
        if SECRET.search(value):
            raise BadInput(
                tr("`{name}` cannot be set to a secret. Name it in the flow's `params`.", name=name)
            )
    for name, default in flow.params.items():
        if default is None and name not in params:
            flag = "-e" if flow.is_maestro else "--set"
            raise BadInput(
                tr(
                    "{path} needs a value for `{name}`: add {flag} {name}=VALUE.",
                    path=flow.path,
                    name=name,
                    flag=flag,
                )
            )


def prepare(flow: Flow, params: Mapping[str, str], secrets: Secrets) -> None:
    """Check what a flow needs beyond its own text, and allow its secrets. It needs no phone."""
    check_params(flow, params)
    for part, step in flow.walk():
        values = part.with_constants({**part.defaults, **flow.defaults, **params})
        try:
            refuse_secrets(step, values)
            for text in texts(step.written()):
                secrets.allow(text)
            for name in {*part.defaults, *(one.name for one in part.constants)} - params.keys():
                secrets.allow(values[name])
        except BadInput as error:
            raise part.error(step, str(error)) from None
        if isinstance(step, InstallStep | AddMediaStep):
            file = fill(getattr(step, step.kind()), values)
            verb = tr("install" if isinstance(step, InstallStep) else "add")
            if not PLACEHOLDER.search(file) and not part.has(file):
                raise part.error(
                    step,
                    tr("there is no file {file} to {verb}.", file=part.beside(file), verb=verb),
                )


def flow_spec(settings: Settings, flow: Flow, params: Mapping[str, str], heal: bool) -> RunSpec:
    """The run of one flow, once all that needs no phone has been checked."""
    prepare(flow, params, Secrets(settings))
    options = {"flow": str(flow.path.absolute()), "params": dict(params), "heal": heal}
    return RunSpec(settings, flow.title_with(params), "flow", options)


def refuse_secrets(step: Step, values: Mapping[str, str]) -> None:
    """Android logs links and command lines, and any app may be the one that gets a link."""
    if isinstance(step, DeviceStep | steps.ScreenshotStep | steps.LooksLikeStep):
        for text in texts(step.model_dump()[step.kind()]):
            if secret := SECRET.search(fill(text, values)):
                raise BadInput(
                    tr(
                        "`{kind}` cannot hold {secret}. A secret is only typed.",
                        kind=step.kind(),
                        secret=secret[0],
                    )
                )

"""Hands each kind of step to the executor, with what the step leaves to its flow."""

from pathlib import Path
from typing import get_args

from phone_agent import actions
from phone_agent.adb import system
from phone_agent.core.errors import Failed
from phone_agent.flows.format import device_steps, steps
from phone_agent.flows.format.flow import fill
from phone_agent.flows.runner.made_up import made_up
from phone_agent.flows.runner.scope import Scope
from phone_agent.flows.runner.step_executor import StepExecutor
from phone_agent.language import tr


def perform(executor: StepExecutor, step: steps.Step, scope: Scope) -> dict[str, str]:
    """Do a step that holds no others, and give the values that it makes."""
    beside = scope.flow.path.parent
    home = Path() if scope.flow.is_maestro else beside
    match step:
        case steps.ReadStep():
            return executor.read(step.read)
        case steps.CopyStep():
            return {name: executor.copy(target) for name, target in step.copy_text.items()}
        case steps.SetStep():
            return dict(step.set)
        case steps.CheckStep():
            executor.check(step.check)
        case steps.SeeStep():
            executor.see(step.see)
        case steps.NotSeeStep():
            executor.not_see(step.not_see)
        case steps.ScrollUntilStep():
            executor.scroll_until(step.scroll_until)
        case steps.TapStep():
            executor.touch(step.tap, actions.Tap, step.times)
        case steps.DoubleTapStep():
            executor.touch(step.double_tap, actions.DoubleTap)
        case steps.LongPressStep():
            executor.touch(step.long_press, actions.LongPress)
        case steps.SwipeStep():
            executor.swipe(step.swipe)
        case steps.ScreenshotStep():
            executor.screenshot(step.screenshot, home)
        case steps.LooksLikeStep():
            executor.looks_like(step.looks_like, [beside, home])
        case steps.SettleStep():
            executor.settle()
        case device_steps.LaunchStep():
            executor.launch(step.launch or fill(scope.app, scope.values))
        case device_steps.SeeDarkModeStep():
            if system.is_on(executor.session.phone.link, "dark_mode") is not step.see_dark_mode:
                raise Failed(
                    tr("The dark theme is off." if step.see_dark_mode else "The dark theme is on.")
                )
        case device_steps.DarkModeStep():
            _switch(executor, "dark_mode", step.dark_mode)
        case device_steps.AirplaneModeStep():
            _switch(executor, "airplane_mode", step.airplane_mode)
        case _:
            executor.act(_action(step, scope))
    return {}


def _switch(executor: StepExecutor, mode: actions.PhoneMode, to: str) -> None:
    on = not system.is_on(executor.session.phone.link, mode) if to == "toggle" else to == "on"
    executor.act(actions.SetMode(mode=mode, on=on))


def _action(step: steps.Step, scope: Scope) -> actions.PhoneAction:
    app = fill(scope.app, scope.values)
    match step:
        case steps.TypeStep():
            return actions.Type(text=step.type)
        case steps.AppendStep():
            return actions.Append(text=step.append)
        case steps.AppendRandomStep():
            return actions.Append(text=made_up(step.append_random))
        case steps.EraseStep():
            return actions.Erase(count=step.erase)
        case steps.PressStep():
            kind = actions.MoveFocus if step.press in get_args(actions.FocusKey) else actions.Press
            return kind.model_validate({"key": step.press})
        case device_steps.StopStep():
            return actions.StopApp(app=step.stop or app)
        case device_steps.KillStep():
            return actions.KillApp(app=step.kill or app)
        case device_steps.ClearStateStep():
            return actions.ClearState(app=step.clear_state or app)
        case device_steps.InstallStep():
            return actions.Install(path=str(scope.flow.beside(step.install)))
        case device_steps.AddMediaStep():
            return actions.AddMedia(path=str(scope.flow.beside(step.add_media)))
        case device_steps.PermissionsStep(permissions=asked):
            return actions.SetPermissions(app=asked.app or app, permissions=asked.model_extra or {})
        case device_steps.OpenLinkStep():
            return actions.OpenLink(url=step.open_link)
        case device_steps.OrientationStep():
            return actions.Rotate(orientation=step.orientation)
    return actions.HideKeyboard()

"""The steps that set up the phone or an app, and look for nothing on the screen."""

from pydantic import BaseModel, ConfigDict, model_validator

from phone_agent.flows.format.base_step import BaseStep
from phone_agent.flows.format.fields import Allowed, Nothing, OrientationName, Switch, Text
from phone_agent.language import tr


class HideKeyboardStep(BaseStep):
    """A step that closes the keyboard."""

    hide_keyboard: Nothing = None
    """Close the keyboard if it is open."""


class LaunchStep(BaseStep):
    """A step that opens an app."""

    launch: Text | None = None
    """Open an app, by its name or package."""


class StopStep(BaseStep):
    """A step that stops an app."""

    stop: Text | None = None
    """Force an app to stop."""


class ClearStateStep(BaseStep):
    """A step that deletes an app's data."""

    clear_state: Text | None = None
    """Delete all of an app's data."""


class InstallStep(BaseStep):
    """A step that installs an app."""

    install: Text
    """Install an APK file, relative to this flow."""


class Permissions(BaseModel):
    """An app, and which of its permissions to allow or deny."""

    model_config = ConfigDict(frozen=True, extra="allow")
    __pydantic_extra__: dict[str, Allowed]
    app: Text | None = None

    @model_validator(mode="after")
    def _names_one(self) -> "Permissions":
        if not self.model_extra:
            raise ValueError(tr("name a permission, such as `camera: allow` or `all: deny`."))
        return self


class PermissionsStep(BaseStep):
    """A step that sets an app's permissions."""

    permissions: Permissions
    """Allow or deny an app's permissions: `camera: allow`, `all: deny`."""


class OpenLinkStep(BaseStep):
    """A step that opens a link."""

    open_link: Text
    """Open a URL or a deep link."""


class KillStep(BaseStep):
    """A step that ends an app's process."""

    kill: Text | None = None
    """End the process of an app in the background, as Android does when memory is short."""


class DarkModeStep(BaseStep):
    """A step that sets the dark theme."""

    dark_mode: Switch
    """Turn the dark theme on or off, or toggle it."""


class SeeDarkModeStep(BaseStep):
    """A step that expects the dark theme, or the light one."""

    see_dark_mode: bool
    """Fail unless the dark theme is on (true) or off (false)."""


class AirplaneModeStep(BaseStep):
    """A step that sets airplane mode."""

    airplane_mode: Switch
    """Turn airplane mode on or off, or toggle it."""


class OrientationStep(BaseStep):
    """A step that turns the screen."""

    orientation: OrientationName
    """Turn the screen, and keep it so."""


class AddMediaStep(BaseStep):
    """A step that adds to the gallery."""

    add_media: Text
    """Put a picture or a video, relative to this flow, in the phone's gallery."""


DeviceStep = (
    HideKeyboardStep
    | LaunchStep
    | StopStep
    | KillStep
    | ClearStateStep
    | InstallStep
    | PermissionsStep
    | OpenLinkStep
    | DarkModeStep
    | SeeDarkModeStep
    | AirplaneModeStep
    | OrientationStep
    | AddMediaStep
)

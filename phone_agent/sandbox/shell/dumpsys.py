"""`dumpsys`: the lines that tools read, in the form that the profile's Android version prints."""

from collections.abc import Callable

from phone_agent.sandbox.apps.base import REQUESTED
from phone_agent.sandbox.apps.system import has_secure_keyboard
from phone_agent.sandbox.display import DisplayState
from phone_agent.sandbox.phone import SimPhone
from phone_agent.sandbox.shell.call import Call, CommandFailed, Program

INNER, COVER = "4619827259835644672", "4619827551948147201"
APPS, APPS_DISPLAY = "4619827767814508545", 2  # an emulator's display for the app in front


def _lower(flag: object) -> str:
    return str(bool(flag)).lower()


def _record(phone: SimPhone) -> str:
    app = phone.launcher if phone.locked else phone.front
    return f"ActivityRecord{{5e1a7c3 u0 {app.component} t17}}"


def _window(phone: SimPhone) -> str:
    app = phone.front
    if phone.locked:
        name = "NotificationShade" if phone.profile.android > 10 else "StatusBar"
        return f"Window{{77b02d1 u0 {name}}}"
    activity = app.package + app.activity if app.activity.startswith(".") else app.activity
    return f"Window{{2c94f60 u0 {app.package}/{activity}}}"


def _flags(phone: SimPhone, secure: bool) -> str:
    if not phone.profile.window_flags:
        return ""
    if phone.profile.android < 9:
        return f"fl=#{0x81810100 | 0x2000 * secure:x}"
    return f"fl=LAYOUT_IN_SCREEN {'SECURE ' * secure}LAYOUT_INSET_DECOR SPLIT_TOUCH"


def activity(phone: SimPhone, part: str) -> str:
    label = "topResumedActivity=" if phone.profile.android >= 12 else "mResumedActivity: "
    resumed = f"    {label}{_record(phone)}\n" if phone.awake and not phone.locked else ""
    return f"""ACTIVITY MANAGER ACTIVITIES (dumpsys activity activities)
Display #0 (activities from top to bottom):
{resumed}    * Hist #0: {_record(phone)}
  KeyguardController:
    mKeyguardShowing={_lower(phone.locked)}"""


def window(phone: SimPhone, part: str) -> str:
    profile, locked, awake = phone.profile, _lower(phone.locked), _lower(phone.awake)
    panel, current = ("{}x{}".format(*size) for size in (profile.size, profile.pixels))
    focus = f"  mCurrentFocus={_window(phone)}\n  mFocusedApp={_record(phone)}\n"
    secure_keyboard, display = has_secure_keyboard(phone), focused_display(phone)
    home = f"""  Display: mDisplayId=0
  mCurrentFocus=Window{{91d3b07 u0 {phone.launcher.component}}}
  mFocusedApp=ActivityRecord{{3f60c2e u0 {phone.launcher.component} t2}}
"""
    parts = {
        "policy": f"""WINDOW MANAGER POLICY STATE (dumpsys window policy)
    mAwake={awake} mScreenOnFully={awake}
    KeyguardServiceDelegate
      showing={locked}
      secure={_lower(profile.locked and profile.pin)}
      KeyguardStateMonitor
        mIsShowing={locked}
        mInputRestricted={locked}
""",
        "displays": f"""WINDOW MANAGER DISPLAY CONTENTS (dumpsys window displays)
  Display: mDisplayId={display}
    init={panel} {profile.density}dpi cur={current}
    mRotation={int(profile.landscape)}
    mAwake={awake} mScreenOnEarly={awake} mScreenOnFully={awake}
    mShowingDream=false mDreamingLockscreen={locked}
{focus if profile.api >= 29 else ""}{home if display else ""}""",
        "windows": f"""WINDOW MANAGER WINDOWS (dumpsys window windows)
  Window #0 Window{{545c42d u0 InputMethod}}:
    mDisplayId={display} package={phone.ime.partition("/")[0]}
    mAttrs={{(0,0)(fillxwrap) gr=BOTTOM sim={{adjust=pan}} ty=INPUT_METHOD
      {_flags(phone, secure_keyboard)}}}
    isOnScreen={_lower(phone.front.keyboard)}
  Window #1 {_window(phone)}:
    mDisplayId={display} package={phone.front.package}
    mAttrs={{(0,0)(fillxfill) sim={{adjust=resize}} ty=BASE_APPLICATION
      {_flags(phone, phone.secure and not secure_keyboard)}}}
    mHasSurface=true isReadyForDisplay()=true
    isOnScreen=true
    isVisible=true
{focus if profile.api < 29 else f"  mTopFocusedDisplayId={display}"}""",
    }
    return parts.get(part) or "\n".join(parts.values())


def power(phone: SimPhone, part: str) -> str:
    return f"""POWER MANAGER (dumpsys power)

Power Manager State:
  mWakefulness={"Awake" if phone.awake else "Asleep"}
  mIsPowered={_lower(phone.profile.usb)}
Display Power: state={"ON" if phone.awake else "OFF"}"""


def input_method(phone: SimPhone, part: str) -> str:
    entry = phone.editor
    kind = 0 if entry is None else 0x81 if entry.password else 0x20001 if entry.multiline else 1
    before = entry.text[: len(entry.text) - entry.after_caret] if entry else ""
    end = len(before.encode("utf-16-le", "surrogatepass")) // 2
    start = 0 if entry and entry.selected else end
    name = "mServedInputConnection" + "Wrapper" * (phone.profile.android < 13)
    client = f"""Input method client state for android.view.inputmethod.InputMethodManager@8d1:
  {name}={"RemoteInputConnectionImpl{finished=false}" if entry else "null"}
  mCursorSelStart={start} mCursorSelEnd={end} mCursorCandStart=-1 mCursorCandEnd=-1
"""
    return f"""Current Input Method Manager state:
  mCurMethodId={phone.ime}
  mHaveConnection=true mBoundToMethod=true
  mShowRequested={_lower(phone.front.keyboard)} mInputShown={_lower(phone.front.keyboard)}
{client if phone.profile.input_client else ""}  mInputEditorInfo:
    inputType={kind:#x} imeOptions=0x3 privateImeOptions=null"""


def _displays(phone: SimPhone) -> list[str]:
    return [COVER, INNER] if phone.profile.foldable else [INNER, APPS][: 1 + _on_apps(phone)]


def _on_apps(phone: SimPhone) -> bool:
    return phone.profile.app_displays and phone.front in phone.apps.values()


def focused_display(phone: SimPhone) -> int:
    return APPS_DISPLAY if _on_apps(phone) else 0


def lit_display(phone: SimPhone) -> str:
    """The display that shows the app in front."""
    return APPS if _on_apps(phone) else COVER if phone.profile.folded else INNER


def other_display(phone: SimPhone) -> DisplayState:
    """What any other shows: an emulator's home screen, or the black of a folded panel."""
    page = phone.blank_page()
    if phone.profile.app_displays:
        phone.launcher.draw(page)
    return DisplayState(phone.profile, tuple(page.views))


def surface_flinger(phone: SimPhone, part: str) -> str:
    if phone.profile.api < 29:
        return ""
    return "\n".join(
        f'Display {name} (HWC display {port}): port={port} pnpId=GGL displayName="Panel {port}"'
        for port, name in enumerate(_displays(phone))
    )


def display(phone: SimPhone, part: str) -> str:
    width, height = phone.profile.pixels
    viewports, devices = [], []
    for name in _displays(phone):
        live = name == lit_display(phone) or phone.profile.app_displays
        number = APPS_DISPLAY if name == APPS else int(not live)
        viewports.append(
            f"DisplayViewport{{type=INTERNAL, valid=true, isActive={_lower(live)}, "
            f"displayId={number}, uniqueId='local:{name}', "
            f"orientation={int(phone.profile.landscape)}, "
            f"logicalFrame=Rect(0, 0 - {width}, {height}), "
            f"deviceWidth={width}, deviceHeight={height}}}"
        )
        devices.append(
            f'  DisplayDeviceInfo{{"Built-in Screen": uniqueId="local:{name}", {width} x {height}, '
            f"type INTERNAL, state {'ON' if live and phone.awake else 'OFF'}}}"
        )
    head = f"DISPLAY MANAGER (dumpsys display)\n  mViewports=[{', '.join(viewports)}]"
    return "\n".join([head, f"Display Devices: size={len(devices)}", *devices])


def package(phone: SimPhone, part: str) -> str:
    if part not in phone.apps:
        return f"Unable to find package: {part}"
    states = [
        f"        {name}: granted={_lower(name in phone.apps[part].permissions)}"
        for name in REQUESTED
    ]
    head = (
        f"Packages:\n  Package [{part}] (4be91d2):\n    versionName=1.0\n    requested permissions:"
    )
    return "\n".join(
        [head, *(f"      {name}" for name in REQUESTED), "      runtime permissions:", *states]
    )


SERVICES: dict[str, Callable[[SimPhone, str], str]] = {
    **{f.__name__: f for f in (activity, window, power, input_method, display, package)},
    "SurfaceFlinger": surface_flinger,
}


def dumpsys(call: Call) -> None:
    service, part, *_ = [*call.words, ""]
    if service not in SERVICES:
        raise CommandFailed(f"Can't find service: {service}", 0)
    with call.phone.lock:
        text = SERVICES[service](call.phone, part)
    call.costs(call.phone.profile.dumpsys)
    call.print(text)


PROGRAMS: dict[str, Program] = {"dumpsys": dumpsys}

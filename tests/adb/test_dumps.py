"""Each form of output seen from real phones, Android 8 to 16, with made-up values."""

import random

import pytest

from phone_agent.adb import dumps
from phone_agent.adb.editor import Editor

APP = "org.tea.shop"
RECORD = f"ActivityRecord{{9c1 u0 {APP}/.Menu t7}}"
FOCUS = f"  mCurrentFocus=Window{{4be u0 {APP}/{APP}.Menu$Inner}}\n"
OTHER = "  mCurrentFocus=Window{77a u0 org.old.news/org.old.news.Feed}\n"


@pytest.mark.parametrize(
    "dump",
    [
        FOCUS,
        FOCUS.replace("u0", "u999"),
        FOCUS.replace("}", " type=1 }"),
        FOCUS.replace("4be", "com.android.systemui:4be"),
        f"  mCurrentFocus=null\n  mFocusedApp={RECORD}",
        f"  mFocusedApp=ActivityRecord{{183920114 u0 {APP}/.Menu}} t7}}",
        f"  mFocusedApp=AppWindowToken{{3d token=Token{{5f {RECORD}}}}}",
        f"    mFocusedApp=Token{{5f {RECORD}}}",
        f"  mFocusedApp=AppWindowToken{{3d token=Token{{5f ActivityRecord{{9c1 {APP}/.Menu}}}}}}",
        f"  mCurrentFocus=Window{{4be u0 PopupWindow:8e2}}\n  mFocusedApp={RECORD}",
        f"  mCurrentFocus=Window{{4be u0 Choose a size}}\n  mFocusedApp={RECORD}",
        f"  mCurrentFocus=null\n  mFocusedApp=null\n{FOCUS}",
        "  mCurrentFocus=null\n  mFocusedApp=ActivityRecord{1 u0 org.cover.clock/.Face t2}\n"
        f"  mCurrentFocus=Window{{4be u0 NotificationShade}}\n  mFocusedApp={RECORD}",
        f"  mFocusedApp=AppWindowToken{{3d token=Token{{5f ActivityRecord{{c 0 {APP}/Menu t1}}}}}}",
        FOCUS.replace("}", " paused=false}"),
        f"  Display: mDisplayId=5\n{OTHER}  Display: mDisplayId=0 (organized)\n{FOCUS}",
        f"WINDOW MANAGER LAST ANR (dumpsys window lastanr)\n{OTHER}"
        f"WINDOW MANAGER DISPLAY CONTENTS (dumpsys window displays)\n{OTHER}"
        f"WINDOW MANAGER POLICY STATE (dumpsys window policy)\n{FOCUS}",
    ],
)
def test_the_app_in_front(dump):
    assert dumps.window(dump).package == APP


def monitor(showing, restricted):
    lines = f"mIsShowing={showing}", "mSimSecure=false", f"mInputRestricted={restricted}"
    return "      KeyguardStateMonitor\n" + "".join(f"        {line}\n" for line in lines)


@pytest.mark.parametrize(
    ("dump", "locked"),
    [
        ("mShowingLockscreen=true mShowingDream=false mDreamingLockscreen=false", True),
        ("mShowingDream=false mDreamingLockscreen=true", True),
        ("mShowingDream=false mDreamingLockscreen=false", False),
        (monitor("true", "true"), True),
        (monitor("true", "false"), False),
        ("      showingAndNotOccluded=true\n" + monitor("false", "false"), False),
        (monitor("false", "false") + "mDreamingLockscreen=true", False),
        ("KeyguardServiceDelegate\n  showing=true\n  inputRestricted=true\n  occluded=false", True),
        ("KeyguardServiceDelegate\n  showing=false\n  inputRestricted=false", False),
        ("    isKeyguardShowing=true", True),
        ("      occluded=true\n" + monitor("true", "true"), False),
    ],
)
def test_the_lock(dump, locked):
    assert dumps.window(dump).locked is locked


@pytest.mark.parametrize(
    ("flags", "secure"),
    [
        ("ty=1 fl=#81812100 pfl=0x20000", True),
        ("ty=1 fl=#81810100 pfl=0x2000", False),
        ("fl=81812100", True),
        ("ty=BASE_APPLICATION\n      fl=LAYOUT_IN_SCREEN SECURE SPLIT_TOUCH", True),
        ("fl=DIM_BEHIND SPLIT_TOUCH\n      pfl=SECURE", False),
        ("ty=1", None),
    ],
)
def test_the_secure_flag_is_that_of_the_window_in_front(flags, secure):
    dump = f"  Window #3 Window{{4be u0 {APP}/{APP}.Menu$Inner}}:\n    mAttrs={{{flags}}}\n"
    dump += (
        "  Window #4 Window{77a u0 org.bank/org.bank.Pin}:\n      fl=SECURE\n    isOnScreen=true"
    )
    assert dumps.window(dump + "\n" + FOCUS).secure is secure


def test_a_dialog_does_not_hide_that_its_page_is_secure():
    assert dumps.window(
        "  Window #1 Window{d1 u0 PopupWindow:8e2}:\n      fl=SPLIT_TOUCH\n"
        f"  Window #2 Window{{4be u0 {APP}/{APP}.Pay}}:\n      fl=SECURE\n    isOnScreen=true\n"
        f"  mCurrentFocus=Window{{d1 u0 PopupWindow:8e2}}\n  mFocusedApp={RECORD}"
    ).secure


@pytest.mark.parametrize(
    "line",
    [
        f"mResumedActivity: {RECORD}",
        f" ResumedActivity:{RECORD}",
        f"topResumedActivity=ActivityRecord{{9c1 u0 {APP}/.Menu}} t7}}",
        f"ResumedActivity: ActivityRecord{{2 u0 org.half/.B t3}}\ntopResumedActivity={RECORD}",
    ],
)
def test_the_resumed_activity(line):
    assert dumps.resumed_package(line) == APP


@pytest.mark.parametrize("name", ["mWakefulness", "getWakefulnessLocked()"])
@pytest.mark.parametrize("state", ["Awake", "Asleep", "Dozing", "Dreaming"])
def test_wakefulness(name, state):
    assert dumps.asleep(f"  {name}={state}\n  mWakefulnessChanging=false") is (state != "Awake")


@pytest.mark.parametrize(
    ("override", "image", "size"),
    [
        ("", (1200, 2600), (1200, 2600)),
        ("", (2600, 1200), (2600, 1200)),
        ("\nOverride size: 900x1950", (900, 1950), (900, 1950)),
        ("\nOverride size: 900x1950", (2600, 1200), (1950, 900)),
        ("", (1800, 2000), (1800, 2000)),
        ("\nopen: Permission denied", (1200, 2600), (1200, 2600)),
    ],
)
def test_the_size_that_touches_count_in(override, image, size):
    assert dumps.touch_size(f"Physical size: 1200x2600{override}", image) == size


def test_displays():
    listing = 'Display 4630000000000000001 (HWC display 0): port=131 displayName="in"\n'
    listing += "Display 4630000000000000002 (HWC display 3): port=132\n"
    listing += 'Display 11520000000000000003 (Virtual display): displayName="cast"'
    assert dumps.panels(listing) == ["4630000000000000001", "4630000000000000002"]
    port = "DisplayViewport{{type=INTERNAL, valid=true, {}displayId={}, uniqueId='local:{}', x}}"
    ports = [("isActive=false, ", 1, 41), ("isActive=true, ", 0, 42), ("", 2, 43)]
    dump = ", ".join(port.format(*each) for each in ports)
    assert dumps.logical_displays(dump) == {"42": 0, "43": 2}
    mirrored = "DisplayViewport{isActive=true, displayId=4, mirrorDisplayId=0, uniqueId='local:0'}"
    assert dumps.logical_displays(mirrored) == {"0": 4}
    assert dumps.panels("Display 0 (HWC display 0): no identification data") == ["0"]


def test_packages_activities_users_and_keyboards():
    match = "priority=0 preferredOrder=0 match=0x108000 specificIndex=-1 isDefault=true"
    icons = [f"{APP}/.Menu$Icon", f"{APP}/.Debug", "Tea2.app/a.b.C"]
    listing = "3 activities found:\n" + "".join(
        f"  Activity #{n}:\n    {match}\n    {icon}\n" for n, icon in enumerate(icons)
    )
    assert dumps.activities(listing) == {APP: icons[0], "Tea2.app": icons[2]}
    assert dumps.activities(f"{match}\nandroid/com.android.internal.app.ResolverActivity") == {}
    assert dumps.activities("No activity found") == {}
    assert dumps.packages(f"package:android\npackage:{APP}  installer=null") == ["android", APP]

    users = "0:机主:c13", "10:Work: tea:1030", "95:DUAL_APP:20001010", "150:Secure Folder:61090"
    assert dumps.other_users("".join(f"\tUserInfo{{{u}}} running\n" for u in users))[0] == 95
    assert dumps.other_users("UserInfo{0:Owner:13}\nUserInfo{999:XSpace:801010}") == [999]

    assert dumps.keyboards("a.b/.Keys\nc.d/c.d.Pen") == ["a.b/.Keys", "c.d/c.d.Pen"]
    assert dumps.keyboards("a.b/.Keys:\n  mId=a.b/.Keys mSettingsActivityName=null") == [
        "a.b/.Keys"
    ]


@pytest.mark.parametrize(
    ("kind", "selection", "composing", "shown", "cursor"),
    [
        ("0x81", (4, 4), -1, "true", 4),
        ("0x20001", (4, 4), -1, "true", 4),
        ("0x1", (4, 41), -1, "true", None),
        ("0x1", (-1, -1), -1, "true", None),
        ("0x1", (4, 4), 0, "true", None),
        ("0x0", (4, 4), -1, "false", None),
    ],
)
def test_the_cursor(kind, selection, composing, shown, cursor):
    dump = f"""  mInputShown={shown}
      inputType=0x20001 imeOptions=0x6 fieldId=0x7f01
  mCurrentEditorInfo:
    inputType={kind} imeOptions=0x3 privateImeOptions=null
  mCursorSelStart={selection[0]} mCursorSelEnd={selection[1]} mCursorCandStart={composing}"""
    assert Editor.read(dump).cursor == cursor


def test_permissions_that_can_be_changed():
    dump = """    requested permissions:
      android.permission.INTERNET
      android.permission.READ_SMS: restricted=true
    install permissions:
      android.permission.INTERNET: granted=true
    User 0: ceDataInode=5 installed=true hidden=false
      gids=[3003]
      runtime permissions:
        android.permission.CAMERA: granted=false, flags=[ USER_SET|USER_FIXED]
    User 10: installed=false"""
    found = dumps.runtime_permissions(dump)
    assert found == ["android.permission.CAMERA", "android.permission.READ_SMS"]


DENIAL = "java.lang.SecurityException: Permission Denial: starting Intent"


@pytest.mark.parametrize(
    ("output", "complaint"),
    [
        ("Starting: Intent { cmp=a.b/.ErrorException }", ""),
        ("Warning: Activity not started, its current task has been brought to the front", ""),
        ("Broadcasting: Intent { act=X flg=0x400000 }\nBroadcast completed: result=0", ""),
        ("Input method a.b/.Keys: already enabled for user #0", ""),
        ("Error type 3\nError: Activity class {a.b/.C} does not exist.", "Error: Activity class"),
        (f"\nException occurred while executing 'start':\n{DENIAL}\n\tat a.B(B.java:1)", DENIAL),
        ("Security exception: uid 2000 does not have a permission.", "Security exception"),
        ("Failure [INSTALL_FAILED_OLDER_SDK: too old]", "Failure [INSTALL"),
        ("Failed", "Failed"),
        ("cmd: Failure calling service activity: Failed transaction (2147483646)", "cmd: Failure"),
        ("java.io.FileNotFoundException: /data/theme_compatibility.xml: open failed", ""),
        (f"Caller must have A permissionSecurity exception: A\n\n{DENIAL}", DENIAL),
        ("Error: Unknown command: tap\nusage: input [text|keyevent]", "Error: Unknown"),
        ("Unknown input method a.b/.Keys cannot be selected for user #0", "Unknown input"),
        ("Unknown command: keycombination", "Unknown command"),
        ("/system/bin/sh: cmd: inaccessible or not found", "/system/bin/sh"),
    ],
)
def test_complaints(output, complaint):
    found = dumps.complaint(output)
    assert found.startswith(complaint) and bool(found) == bool(complaint)


NODES = """<?xml version='1.0' encoding='UTF-8' standalone='yes' ?><hierarchy rotation="0">
<node text="茶 &amp; a&#10;b &#55357;&#56832;\x01" class="androidx.widget.AppCompatEditText"
 resource-id="a:id/q" focused="true" password="false" bounds="[-20,100][250,200]" />
<node NAF="true" text="" content-desc="Cart" clickable="true" bounds="[0,900][100,1100]" />
<node text="unlaid" bounds="[0,0][0,0]" />
<node text="hidden" visible-to-user="false" bounds="[0,0][9,9]" /></hierarchy>"""


@pytest.mark.parametrize(
    "dump",
    [
        NODES,
        f"UI hierchary dumped to: /data/local/tmp/ui.xml\n{NODES}",
        f"{NODES}UI hierchary dumped to: /dev/tty",
        f"java.io.FileNotFoundException: theme_compatibility.xml\n\tat a.<init>(A.java:1)\n{NODES}",
    ],
)
def test_a_ui_dump(dump):
    field, cart = dumps.elements(dump, (500, 1000))
    assert (field.text, field.box) == ("茶 & a\nb ???", (0, 100, 500, 200))
    assert field.editable and field.focused and not field.password
    assert (cart.description, cart.clickable, cart.box.bottom) == ("Cart", True, 1000)


@pytest.mark.parametrize("dump", ["ERROR: could not get idle state.", "Killed", NODES[:200]])
def test_no_ui_dump(dump):
    assert dumps.elements(dump, (500, 1000)) is None


def test_no_reader_raises_on_damaged_output():
    rng, whole = random.Random(3), FOCUS + RECORD + NODES + monitor("true", "true")
    for _ in range(300):
        text = "".join(whole[(at := rng.randrange(len(whole))) : at + 80] for _ in range(6))
        assert isinstance(dumps.window(text).package, str)
        assert isinstance(dumps.elements(text, (9, 9)) or [], list)
        assert dumps.complaint(text) in text


@pytest.mark.parametrize(
    ("dump", "served"),
    [
        ("mInputShown=true\n  mServedInputConnection=null", False),
        (
            "mInputShown=false\n  mServedInputConnection=RemoteInputConnectionImpl{finished=false}",
            True,
        ),
        ("  mServedInputConnectionWrapper=ControlledInputConnectionWrapper{finished=false}", True),
        ("  mServedInputConnectionWrapper=Wrapper{connection=null finished=true}", False),
        (
            "  mServedView=DecorView@1[Menu]\n  mServedInputConnectionWrapper=null\ninputType=0x1",
            False,
        ),
        ("mInputShown=true\n  mServedView=null", False),
        ("mInputShown=false\n  inputType=0x0", False),
        ("mInputShown=false\n  inputType=0x2", True),
        ("mInputShown=true", True),
        ("mInputShown=false", None),
    ],
)
def test_whether_an_editor_is_served(dump, served):
    assert Editor.read(dump).served is served


@pytest.mark.parametrize(("kind", "numbers"), [("0x3", True), ("0x20001", False)])
def test_a_field_for_numbers(kind, numbers):
    editor = Editor.read(f"mShowForced=false mInputShown=true\ninputType={kind} imeOptions=0x6")
    assert editor.keyboard_shown and editor.takes_numbers is numbers


@pytest.mark.parametrize(
    ("window", "secure"),
    [
        ("InputMethod}:\n  fl=NOT_FOCUSABLE SECURE\n  isOnScreen=true", True),
        ("SecureIME}:\n  mAttrs={ty=2011 fl=#1802108}\n  mHasSurface=true", True),
        ("InputMethod}:\n  fl=NOT_FOCUSABLE SECURE\n  isOnScreen=false", False),
        ("InputMethod}:\n  fl=NOT_FOCUSABLE\n  isOnScreen=true", False),
        ("FingerprintIcon}:\n  fl=SECURE\n  isOnScreen=true", False),
    ],
)
def test_a_secure_keyboard_that_is_up_is_a_secure_window(window, secure):
    page = f"  Window #2 Window{{4be u0 {APP}/{APP}.Menu$Inner}}:\n      fl=SPLIT_TOUCH\n"
    assert dumps.window(f"  Window #1 Window{{5c u0 {window}\n{page}{FOCUS}").secure is secure


@pytest.mark.parametrize(
    "dump",
    [
        f"Display: mDisplayId=0\n{OTHER}Display: mDisplayId=12\n{FOCUS}  mTopFocusedDisplayId=12",
        f"  Display: mDisplayId=12\n{FOCUS}  Display: mDisplayId=0\n  mCurrentFocus=null",
    ],
)
def test_the_display_that_has_the_focus(dump):
    assert (dumps.window(dump).display, dumps.window(dump).package) == (12, APP)


def test_the_id_by_which_a_display_is_captured():
    listing = (
        'Display 41 (HWC display 0): port=0\nDisplay 115 (Virtual display): displayName="cast"'
    )
    ports = "DisplayViewport{displayId=2, uniqueId='local:41'}, "
    ports += "DisplayViewport{displayId=7, uniqueId='virtual:com.android.shell,2000,cast,3'}"
    assert [dumps.capture_id(n, listing, ports) for n in (2, 7, 9)] == ["41", "115", None]


def test_an_apps_own_icon_comes_before_leakcanarys():
    listing = f"{APP}/leakcanary.internal.activity.LeakLauncherActivity\n{APP}/.Menu"
    assert dumps.activities(listing) == {APP: f"{APP}/.Menu"}
    assert dumps.activities("org.leakcanary/.Main") == {"org.leakcanary": "org.leakcanary/.Main"}

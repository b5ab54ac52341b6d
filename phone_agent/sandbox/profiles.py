"""The kinds of phone that the built-in one can be."""

from dataclasses import dataclass, replace
from typing import Literal

API_LEVELS = {8: 26, 9: 28, 10: 29, 11: 30, 12: 31, 13: 33, 14: 34, 15: 35, 16: 36}


@dataclass(frozen=True)
class Profile:
    """An Android version, a screen, what each thing costs, and the faults that real phones have."""

    android: int = 14
    maker: str = "Google"
    model: str = "Sandbox"

    size: tuple[int, int] = (540, 1200)  # the panel, upright
    density: int = 240
    override: tuple[int, int] | None = None  # as set by `wm size`
    captures_panel: bool = False  # screencap ignores the override
    landscape: bool = False
    foldable: bool = False  # two displays, and the default one is dark
    folded: bool = False  # then the other one is
    app_displays: bool = False  # an app opens on a display of its own, and display 0 stays lit

    # Costs, in seconds.
    capture: float = 0
    png: float = 0  # on top of a capture
    stream_start: float = 0  # until `screenrecord` sends its first frame
    input: float = 0
    dumpsys: float = 0
    launch: float = 0  # `monkey`, and starting any other Java program
    ui_dump: float = 0
    react: float = 0  # from a touch to the first change on screen
    slide: float = 0.04  # one page replacing another
    load: float = 0.04  # the blank page or spinner after it, on pages that load
    bandwidth: float = 0  # bytes a second; at 0 the link costs nothing extra
    gzip: float = 0  # the same for what `gzip` reads, unless the computer is slower

    lacks: tuple[str, ...] = ()  # programs
    raw: bool = True  # else screencap gives only PNG
    shell_v2: bool = True
    noise: str = ""  # printed before each capture, and before a stream
    stream: Literal["silent", "frozen", "late", "wrong", "turned"] | None = None  # its fault
    stream_repeats: bool = False  # something unseen is animated, so frames never stop coming
    stream_limit: float = 0  # `screenrecord` ends after so many seconds
    failed_captures: int = 0  # this many fail before one works
    secure: Literal["empty", "black"] | None = None  # how login and pay pages are captured
    secure_keyboard: bool = False  # a password field's keyboard blacks the capture out
    window_flags: bool = True  # else `dumpsys window` does not say what is secure
    tree: Literal["shown", "hidden", "scrambled", "busy", "restless"] = "shown"
    dump_lingers: bool = False  # a UI dump outlives its stream
    dark: bool = False
    video: bool = False

    asleep: bool = False
    locked: bool = False
    pin: bool = True  # else a swipe opens the lock
    screen_timeout: float = 86400
    refuses_touch: bool = False
    ignores_touch: bool = False  # and says nothing
    dual_apps: bool = False
    leak_canary: bool = False  # the food app has a second icon, which is listed first
    short_videos: bool = False  # a feed of them is installed
    secure_folder: bool = False  # `pm list packages` fails unless a user is named
    refuses_ime: bool = False
    pinyin: bool = False  # the keyboard turns the letters of `input text` into Chinese
    input_client: bool = True  # else `dumpsys input_method` lacks the editor and its cursor
    clipboard: bool = True
    select_all: bool = True  # else Ctrl+A types an "a", as on some Huawei phones
    helper: bool = True  # else a pushed helper is killed as it starts
    helper_lingers: bool = False  # it outlives its stream
    adb_keyboard: Literal["installed", "active"] | None = None

    state: str = "device"  # as `adb devices` prints it
    only_says: str = ""  # its answer to every command, as from a cloud phone before the login
    usb: bool = True
    wifi: Literal["connected", "listening", "unpaired"] | None = None
    drop: Literal["before", "after"] | None = None  # the link fails around an add-to-cart tap
    new_port: bool = False  # and comes back on another port

    @property
    def api(self) -> int:
        return API_LEVELS[self.android]

    @property
    def pixels(self) -> tuple[int, int]:
        """The space that `input` and the UI tree use."""
        width, height = self.override or self.size
        return (height, width) if self.landscape else (width, height)

    @property
    def capture_pixels(self) -> tuple[int, int]:
        return replace(self, override=None).pixels if self.captures_panel else self.pixels

    @property
    def scale(self) -> float:
        """Pixels to one density-independent unit, in which pages are laid out."""
        return self.density / 160


_USB = Profile(
    size=(1080, 2400),
    density=480,
    capture=0.12,
    png=0.46,
    stream_start=0.3,
    input=0.226,
    dumpsys=0.05,
    launch=0.5,
    ui_dump=2.2,
    slide=0.3,
    load=0,
    bandwidth=35e6,
    gzip=45e6,
)

PROFILES = {
    "default": Profile(),
    "instant": Profile(slide=0, load=0),
    "demo": Profile(size=(720, 1600), density=320, slide=0.25, load=0.3),
    "usb": _USB,
    "wifi": replace(_USB, bandwidth=6e6, usb=False, wifi="connected"),
    "old": replace(_USB, android=8, maker="samsung", input=0.8, lacks=("gzip",), shell_v2=False),
    "slow": Profile(react=0.1, slide=0.3, load=0.8),
    "small": Profile(size=(480, 854), density=213, android=10),
    "landscape": Profile(landscape=True),
    "override": Profile(size=(720, 1600), override=(540, 1200)),
    "override-panel": Profile(size=(720, 1600), override=(540, 1200), captures_panel=True),
    "tablet": Profile(size=(900, 1440), density=200, maker="samsung"),
    "foldable": Profile(size=(884, 1104), density=220, foldable=True, android=15),
    "warning": Profile(noise="long long=8 fun*=10\n", android=9),
    "secure-old": Profile(secure="empty", android=9),
    "secure": Profile(secure="black"),
    "dark": Profile(dark=True),
    "failing-capture": Profile(failed_captures=2),
    "stream-missing": Profile(lacks=("screenrecord",)),
    "stream-silent": Profile(stream="silent"),
    "stream-frozen": Profile(stream="frozen"),
    "stream-late": Profile(stream="late"),
    "stream-wrong": Profile(stream="wrong"),
    "stream-turned": Profile(stream="turned"),
    "stream-ends": Profile(stream_limit=1),
    "stream-dies": Profile(stream_limit=0.05),
    "stream-repeats": Profile(stream_repeats=True),
    "video": Profile(video=True),
    "asleep": Profile(asleep=True),
    "dozing": Profile(screen_timeout=1.5),
    "locked": Profile(asleep=True, locked=True),
    "xiaomi": Profile(maker="Xiaomi", refuses_touch=True, android=13),
    "huawei": Profile(maker="HUAWEI", android=12, select_all=False),
    "oppo": Profile(maker="OPPO", android=12, adb_keyboard="installed", refuses_ime=True),
    "pinyin": Profile(pinyin=True),
    "pinyin-no-tree": Profile(pinyin=True, tree="hidden"),
    "restless": Profile(tree="restless"),
    "secure-keyboard": Profile(maker="HUAWEI", secure_keyboard=True),
    "two-displays": Profile(android=12, app_displays=True),
    "leak-canary": Profile(leak_canary=True),
    "vivo": Profile(maker="vivo", ignores_touch=True),
    "cloud": Profile(only_says="error: you should run glogin to login first"),
    "auto-blocker": Profile(maker="samsung", usb=False),
    "bare": Profile(
        android=8,
        lacks=("gzip", "md5sum", "cmd", "wm", "uiautomator", "app_process", "screenrecord"),
        raw=False,
        shell_v2=False,
    ),
    "dual-apps": Profile(maker="Xiaomi", dual_apps=True),
    "no-clipboard": Profile(clipboard=False, maker="vivo"),
    "adb-keyboard": Profile(adb_keyboard="installed", android=15),
    "drop-before": Profile(drop="before"),
    "drop-after": Profile(drop="after"),
    "new-port": Profile(usb=False, wifi="connected", drop="after", new_port=True),
    "usb-and-wifi": Profile(wifi="connected"),
    "unpaired": Profile(usb=False, wifi="unpaired"),
    "unauthorized": Profile(state="unauthorized"),
    "offline": Profile(state="offline"),
}

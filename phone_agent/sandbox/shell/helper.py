"""uiautomator2's pushed helper: `app_process` starts it, and it answers JSON-RPC on a port."""

import json
import re
import socket
import time
from http.server import BaseHTTPRequestHandler
from typing import Any

from phone_agent.sandbox.phone import SimPhone
from phone_agent.sandbox.shell.call import Call, CommandFailed, Program
from phone_agent.sandbox.shell.screen import hierarchy

MAIN_CLASS = "com.wetest.uia2.Main"
PID = "7431"
OVERLAY = 6  # seconds for which Android 13 and later show what was copied


def app_process(call: Call) -> None:
    """Runs until it is killed or its stream is closed."""
    phone = call.phone
    if MAIN_CLASS not in call.args or call.env.get("CLASSPATH") not in phone.files:
        raise CommandFailed("Aborted", 134)
    call.costs(phone.profile.launch)
    if not phone.profile.helper:
        raise CommandFailed("Killed", 137)
    call.print("[server] INFO: [UiAutomator2Server] Starting Server")
    if phone.helper_port or phone.dumping:
        raise CommandFailed(
            "java.lang.IllegalStateException: UiAutomationService already registered!"
        )
    phone.helper_port = int(call.option("-p", "9008"))
    try:
        call.print(f"[server] INFO: http server listening on *:{phone.helper_port}")
        while phone.helper_port and (phone.profile.helper_lingers or not call.streams.hung_up(0)):
            time.sleep(0.01)
    finally:
        phone.helper_port = None


def _names_helper(call: Call) -> bool:
    line = f"{PID} app_process / {MAIN_CLASS} -p {call.phone.helper_port}"
    return bool(call.phone.helper_port and call.words and re.search(call.words[-1], line))


def pgrep(call: Call) -> None:
    if not _names_helper(call):
        raise CommandFailed
    call.print(PID)


def kill(call: Call) -> None:
    if not _names_helper(call):
        raise CommandFailed
    call.phone.helper_port = None


def _answer(phone: SimPhone, method: str, params: list[Any]) -> object:
    entry, allowed = phone.front.focus, phone.profile.clipboard
    match method:
        case "dumpWindowHierarchy":
            return hierarchy(phone, hints=True)
        case "getClipboard":
            return (allowed and phone.clipboard) or None
        case "setClipboard":
            phone.clipboard = (params[1] or "") if allowed else phone.clipboard
            if allowed and phone.profile.android >= 13:
                phone.overlay_until = time.monotonic() + OVERLAY
        case "pasteClipboard":
            phone.paste(phone.clipboard if allowed else "")
        case "clearInputText":
            if entry:
                entry.set("")
        case "exist":
            return entry is not None and phone.profile.tree != "hidden"
        case "setText" | "getText" | "clearTextField":
            if entry is None or phone.profile.tree == "hidden":
                raise CommandFailed("androidx.test.uiautomator.UiObjectNotFoundException", -32002)
            if method == "getText":
                return entry.shown or entry.hint
            entry.set("".join(params[1:]))
            return True
        case _:
            raise CommandFailed("method not found", -32601)
    return None


class _Request(BaseHTTPRequestHandler):
    """Serves one HTTP request to the typing helper."""

    server: Any  # the phone

    def do_GET(self) -> None:
        if self.path == "/stop":
            self.server.helper_port = None
        self.reply(b"pong" if self.path == "/ping" else b"Server stopped!!!")

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        phone, reply = self.server, {"jsonrpc": "2.0", "id": request.get("id")}
        try:
            with phone.lock:
                reply["result"] = _answer(phone, request["method"], request.get("params") or [])
        except CommandFailed as failure:
            reply["error"] = {"code": failure.status, "message": str(failure)}
        self.reply(json.dumps(reply).encode())

    def reply(self, body: bytes) -> None:
        self.send_response_only(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def serve_http(phone: Any, connection: socket.socket) -> None:
    _Request(connection, ("phone", 0), phone)


PROGRAMS: dict[str, Program] = {
    "app_process": app_process,
    **dict.fromkeys(("pgrep", "pidof"), pgrep),
    **dict.fromkeys(("kill", "pkill"), kill),
}

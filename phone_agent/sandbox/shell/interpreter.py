"""Runs a parsed shell line against the phone."""

import io
import re
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from phone_agent.sandbox.phone import SimPhone
from phone_agent.sandbox.shell import (
    dumpsys,
    helper,
    inputs,
    packages,
    screen,
    screenrecord,
    system,
    unix,
)
from phone_agent.sandbox.shell.call import Call, CommandFailed, Program, Streams
from phone_agent.sandbox.shell.syntax import (
    Command,
    Pipeline,
    Script,
    ShellSyntaxError,
    Word,
    parse,
)

PROGRAMS: dict[str, Program] = {
    name: program
    for module in (dumpsys, helper, inputs, packages, screen, screenrecord, system, unix)
    for name, program in module.PROGRAMS.items()
}
WRAPPERS = ("exec", "nohup", "setsid", "toybox", "command", "export")


class _Exit(Exception):
    """Raised to leave the shell."""


class Shell:
    """Runs shell lines as the phone's `sh` would."""

    def __init__(self, phone: SimPhone, env: dict[str, str] | None = None) -> None:
        self.phone, self.env = phone, dict(env or {"?": "0"})
        self.on_exit = ""
        self._substituted = 0  # the status of the last `$(...)`, which a bare assignment takes

    @property
    def status(self) -> int:
        return int(self.env["?"])

    def run(self, line: str | Script, streams: Streams) -> int:
        """Run as a shell process of its own: `exit` ends only this, and then its trap runs."""
        if self.phone.profile.only_says:
            streams.out(f"{self.phone.profile.only_says}\n".encode())
            return 0
        try:
            self.script(parse(line) if isinstance(line, str) else line, streams)
        except ShellSyntaxError as error:
            streams.err(f"/system/bin/sh: syntax error: {error}\n".encode(errors="replace"))
            return 1
        except _Exit:
            pass
        finally:
            if self.on_exit:
                self.child().run(self.on_exit, streams)
        return self.status

    def child(self) -> "Shell":
        return Shell(self.phone, self.env)

    def script(self, script: Script, streams: Streams) -> int:
        for statement in script:
            if statement.background:
                job = ([replace(statement, background=False)], streams)
                threading.Thread(target=self.child().run_detached, args=job, daemon=True).start()
                continue
            for pipeline in statement.pipelines:
                if not pipeline.after or (pipeline.after == "&&") == (self.status == 0):
                    self.env["?"] = str(self.pipeline(pipeline, streams))
        return self.status

    def run_detached(self, script: Script, streams: Streams) -> None:
        with suppress(OSError):  # it outlived the stream that it writes to
            self.run(script, streams)

    def pipeline(self, pipeline: Pipeline, streams: Streams) -> int:
        for command in pipeline.commands[:-1]:
            piped: list[bytes] = []
            self.command(command, replace(streams, out=piped.append))
            streams = replace(streams, read=io.BytesIO(b"".join(piped)).read)
        status = self.command(pipeline.commands[-1], streams)
        return int(not status) if pipeline.negated else status

    def command(self, command: Command, streams: Streams) -> int:
        self._substituted = 0
        argv = [text for word in command.words for text in self.expand(word, streams)]
        try:
            for operator, word in command.redirects:
                streams = self.redirect(operator, "".join(self.expand(word, streams)), streams)
            if command.keyword:
                return self.compound(command, argv, streams)
            return self.simple(argv, streams)
        except CommandFailed as failure:
            if str(failure):
                streams.err(f"{failure}\n".encode(errors="replace"))
            return failure.status

    def compound(self, command: Command, argv: list[str], streams: Streams) -> int:
        keyword, blocks = command.keyword, command.blocks
        if keyword == "(":
            return self.child().run(blocks[0], streams)
        if keyword == "for":
            for value in argv[2:]:
                self.env[argv[0]] = value
                self.script(blocks[0], streams)
            return self.status
        if keyword in ("while", "until"):
            while (self.script(blocks[0], streams) == 0) == (keyword == "while"):
                self.script(blocks[-1], streams)
                if streams.hung_up(0):
                    break
            return 0
        while len(blocks) > 1:  # conditions and their bodies; an odd one out is `else`, or `{ }`
            if self.script(blocks[0], streams) == 0:
                return self.script(blocks[1], streams)
            blocks = blocks[2:]
        return self.script(blocks[0], streams) if blocks else 0

    def simple(self, argv: list[str], streams: Streams) -> int:
        while argv and (argv[0] in WRAPPERS or re.match(r"\w+=", argv[0])):
            name, _, value = argv.pop(0).partition("=")
            self.env[name] = value
        if not argv:
            return self._substituted
        self.phone.commands.append(argv)
        name, args = argv[0].removeprefix("/system/bin/"), argv[1:]
        try:
            if name == "exit":
                self.env["?"] = str(int(args[0])) if args else self.env["?"]
                raise _Exit
            if name == "sh":
                return self.child().run(args[1] if args else streams.read().decode(), streams)
            if name == "timeout":
                return self.simple(args[1:], streams)
            if name == "trap":
                self.on_exit = args[0].removeprefix("-")
            elif name == "which":
                self.program(args[0], "")
                streams.out(f"/system/bin/{args[0]}\n".encode())
            else:
                missing = (
                    "inaccessible or not found" if self.phone.profile.android > 9 else "not found"
                )
                program = self.program(name, f"/system/bin/sh: {name}: {missing}")
                program(Call(self.phone, args, streams, self.env))
        except (ValueError, IndexError) as error:
            raise CommandFailed(f"{name}: bad arguments: {error}") from error
        return 0

    def program(self, name: str, complaint: str) -> Program:
        if name not in PROGRAMS or name in self.phone.profile.lacks:
            raise CommandFailed(complaint, 127)
        return PROGRAMS[name]

    def redirect(self, operator: str, target: str, streams: Streams) -> Streams:
        files = self.phone.files
        if "<" in operator:
            if target not in files and target != "/dev/null":
                raise CommandFailed(
                    f"/system/bin/sh: can't open {target}: No such file or directory"
                )
            return replace(streams, read=io.BytesIO(files.get(target, b"")).read)
        sink: Callable[[bytes], object]
        if operator.endswith("&"):
            sink = streams.err if target == "2" else streams.out
        elif target == "/dev/null":
            sink = len
        else:
            files[target] = files.get(target, b"") if ">>" in operator else b""
            sink = lambda data: files.update({target: files.get(target, b"") + data})  # noqa: E731
        if operator == "&>":
            return replace(streams, out=sink, err=sink)
        return replace(streams, err=sink) if operator[0] == "2" else replace(streams, out=sink)

    def expand(self, word: Word, streams: Streams) -> list[str]:
        """The fields that a word becomes: an unquoted expansion is split at white space."""
        fields: list[str | None] = [None]
        assigns = bool(word and re.match(r"\w+=", str(word[0].value)))
        for part in word:
            if isinstance(part.value, list):
                output: list[bytes] = []
                self._substituted = self.child().run(
                    part.value, replace(streams, out=output.append)
                )
                text = b"".join(output).decode(errors="replace").rstrip("\n")
            else:
                text = self.env.get(part.value, "") if part.variable else part.value
            if part.quoted or assigns or text is part.value:
                fields[-1] = (fields[-1] or "") + text
            elif text:
                first, *others = re.split(r"[ \t\n]+", text)
                fields[-1] = (fields[-1] or "") + first or None
                fields += [other or None for other in others]
        return [text for text in fields if text is not None]

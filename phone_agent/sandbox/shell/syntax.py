"""A parser for POSIX shell lines, so that badly quoted text runs here as it would on a phone."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

CLOSERS = r"(then|elif|else|fi|do|done|\})(?![^\s;&|()<>])"


class ShellSyntaxError(Exception):
    """A line that the shell cannot parse."""


@dataclass
class WordPart:
    """A piece of a word: literal text, a variable's name, or commands to take the output of."""

    value: str | Script
    quoted: bool = False
    variable: bool = False


Word = list[WordPart]


@dataclass
class Command:
    """A simple command, or by `keyword` one of `(`, `{`, `if`, `while`, `until` and `for`."""

    keyword: str = ""
    words: list[Word] = field(default_factory=list)
    blocks: list[Script] = field(default_factory=list)
    redirects: list[tuple[str, Word]] = field(default_factory=list)


@dataclass
class Pipeline:
    """Commands joined by `|`, and the `&&` or `||` that leads to them."""

    commands: list[Command]
    negated: bool
    after: str  # "&&" or "||" where it depends on the pipeline before it


@dataclass
class Statement:
    """Pipelines joined by `&&` and `||`, which may run in the background."""

    pipelines: list[Pipeline]
    background: bool


Script = list[Statement]


class _Parser:
    """Turns a shell line into statements."""

    def __init__(self, text: str) -> None:
        self.text, self.at = text, 0

    def peek(self, pattern: str) -> str:
        found = re.compile(pattern, re.DOTALL).match(self.text, self.at)
        return found.group() if found else ""

    def take(self, pattern: str) -> str:
        found = self.peek(pattern)
        self.at += len(found)
        return found

    def skip(self, newlines: bool = False) -> None:
        self.take(r"([ \t\n]|\\\n|#[^\n]*)+" if newlines else r"([ \t]|\\\n|#[^\n]*)+")

    def expect(self, pattern: str, name: str) -> str:
        if not (found := self.take(pattern)):
            raise ShellSyntaxError(f"unmatched '{name}'")
        return found

    def script(self) -> Script:
        statements: Script = []
        while True:
            self.skip(newlines=True)
            if self.at == len(self.text) or self.peek(rf"\)|{CLOSERS}"):
                return statements
            pipelines = [self.pipeline("")]
            while joiner := self.take(r"&&|\|\|"):
                pipelines.append(self.pipeline(joiner))
            statements.append(Statement(pipelines, self.take(r"[;&]") == "&"))

    def pipeline(self, after: str) -> Pipeline:
        self.skip(newlines=True)
        negated = bool(self.take(r"!(?=\s)"))
        commands = [self.command()]
        while self.take(r"\|(?!\|)"):
            commands.append(self.command())
        return Pipeline(commands, negated, after)

    def command(self) -> Command:
        self.skip(newlines=True)
        command = Command(self.take(r"\(|(\{|if|while|until|for)(?=\s)"))
        if command.keyword:
            self.compound(command)
        while True:
            self.skip()
            if operator := self.take(r"\d?(>>|>&|<&|>|<)|&>"):
                self.skip()
                command.redirects.append((operator, self.word()))
            elif self.peek(r"[^ \t\n;&|()]") and not command.keyword:
                command.words.append(self.word())
            elif self.peek(r"\(") or not (command.keyword or command.words or command.redirects):
                raise ShellSyntaxError(f"unexpected '{self.peek('.') or 'newline'}'")
            else:
                return command

    def compound(self, command: Command) -> None:
        keyword = command.keyword
        if keyword == "for":
            self.skip()
            while self.peek(r"[^ \t\n;&|()<>]"):
                command.words.append(self.word())
                self.skip()
            self.expect(r"[;\n]\s*do", keyword)
        last = {"(": ")", "{": "}", "if": "fi"}.get(keyword, "done")
        closer = ""
        while closer != last:
            command.blocks.append(self.script())
            closer = self.expect(rf"\)|{CLOSERS}", keyword)

    def word(self) -> Word:
        word: Word = []
        while True:
            if text := self.take(r"[^ \t\n;&|()<>'\"\\$`]+"):
                word.append(WordPart(text))
            elif self.take("'"):
                word.append(WordPart(self.expect("[^']*'", "'")[:-1], quoted=True))
            elif self.take('"'):
                word += self.double_quoted()
            elif text := self.take(r"\\.?"):
                word.append(WordPart(text[1:].strip("\n"), quoted=True))
            elif self.peek("[$`]"):
                word.append(self.expansion(quoted=False))
            else:
                return word

    def double_quoted(self) -> Word:
        word = [WordPart("", quoted=True)]
        while not self.take('"'):
            if text := self.take(r'\\[$`"\\\n]'):
                word.append(WordPart(text[1:].strip("\n"), quoted=True))
            elif self.peek("[$`]"):
                word.append(self.expansion(quoted=True))
            else:
                word.append(WordPart(self.expect(r'[^"\\$`]+|\\', '"'), quoted=True))
        return word

    def expansion(self, quoted: bool) -> WordPart:
        if self.take("`"):
            return WordPart(parse(self.expect("[^`]*`", "`")[:-1]), quoted)
        if self.take(r"\$\("):
            script = self.script()
            self.expect(r"\)", "(")
            return WordPart(script, quoted)
        if name := self.take(r"\$([A-Za-z_][A-Za-z0-9_]*|[0-9?$!#@*]|\{[^}]*\})"):
            return WordPart(name[1:].strip("{}"), quoted, variable=True)
        return WordPart(self.take(r"\$"), quoted)


def parse(line: str) -> Script:
    parser = _Parser(line)
    script = parser.script()
    if parser.at < len(line):
        raise ShellSyntaxError(f"unexpected '{line[parser.at]}'")
    return script

import random
import shlex
import shutil
import subprocess

import pytest

from phone_agent.sandbox import SimPhone
from phone_agent.sandbox.shell.call import Streams
from phone_agent.sandbox.shell.interpreter import Shell

LINES = [
    ("echo a   b 'c  d' \"e  f\" g\\ h", "a b c  d e  f g h\n", 0),
    ("echo 'it'\"'\"'s' \"a\\\"b\" '$HOME' \"\\$x\"", "it's a\"b $HOME $x\n", 0),
    ("false; echo $?; false || echo or; false && echo and", "1\nor\n", 1),
    ("false && echo a || echo b", "b\n", 0),
    ("echo $(echo a   b) \"$(echo 'c   d')\" `echo e`", "a b c   d e\n", 0),
    ("x='a  b'; printf '%s|%s|%s' $x \"$x\"", "a|b|a  b", 0),
    ("x=$(echo a b); echo ${x}c $unset ''", "a bc \n", 0),
    ("x=$(false) || echo failed", "failed\n", 0),
    ("echo a#b # a comment", "a#b\n", 0),
    ("echo one\necho two", "one\ntwo\n", 0),
    ("printf 'a\\nb\\nc\\n' | grep -E 'a|c' | tail -n 1", "c\n", 0),
    ("printf 'a|b\\nb\\n' | grep 'a|b'", "a|b\n", 0),
    ("echo a | grep b", "", 1),
    ("! false", "", 0),
    ("echo hidden >/dev/null; nope 2>/dev/null", "", 127),
    ("{ echo a; echo b >&2; } 2>&1 | grep -c .", "2\n", 0),
    ("(x=1; exit 3); echo $? $x", "3\n", 0),
    ("if false; then echo a; elif true; then echo b; else echo c; fi", "b\n", 0),
    ("for i in 1 '2 3'; do echo $i; done", "1\n2 3\n", 0),
    ("x=a; while [ $x != aaa ]; do x=${x}a; done; echo $x", "aaa\n", 0),
    ("trap 'echo bye' EXIT; echo hi; exit 4; echo never", "hi\nbye\n", 4),
    ("sh -c 'echo \"in\"'", "in\n", 0),
]


def run(line, phone=None):
    out, err = [], []
    streams = Streams(bytes, out.append, err.append, lambda seconds: False)
    status = Shell(phone or SimPhone()).run(line, streams)
    return b"".join(out).decode(), status, b"".join(err).decode()


@pytest.mark.parametrize(("line", "output", "status"), LINES)
def test_lines_run_as_in_a_posix_shell(line, output, status):
    assert run(line)[:2] == (output, status)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("dash"), reason="needs a POSIX shell to compare with")
@pytest.mark.parametrize(("line", "output", "status"), LINES)
def test_a_real_shell_agrees_with_those_lines(line, output, status):
    real = subprocess.run(["dash", "-c", line], capture_output=True, encoding="utf-8")
    assert (real.stdout, real.returncode) == (output, status)


@pytest.mark.parametrize("text", ["a; touch /x", "$(touch /x)", '"`touch /x`"', "a\ntouch /x"])
def test_badly_quoted_text_really_runs(text):
    run(f"input text {text}", phone := SimPhone())
    assert ["touch", "/x"] in phone.commands
    assert "/x" in phone.files


@pytest.mark.parametrize(
    "line", ["echo 'a", 'echo "a', "echo $(a", "echo a )", "a && ", "; a", "a (b)"]
)
def test_a_syntax_error_runs_nothing(line):
    phone = SimPhone()
    assert "syntax error" in run(line, phone)[2]
    assert phone.commands == []


def test_quoted_text_stays_one_word_and_no_line_breaks_the_shell():
    rng, phone = random.Random(1), SimPhone()
    pieces = [*"'\"`$\\;&|<>(){}#!* \n=a海🙂", "$(", "if ", "for ", " do ", "done", "fi", "2>&1"]
    for _ in range(1500):
        text = "".join(rng.choices(pieces, k=rng.randint(0, 9)))
        run(f"true {shlex.quote(text)}", phone)
        assert phone.commands[-1] == ["true", text]
        assert run(text.replace("&", "&&"))[1] in (0, 1, 127)

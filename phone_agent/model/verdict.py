"""Whether a finish that has no status is a success.

Failures are worded in too many ways to list, so only words that plainly and wholly say success
count as one. For any others the model gets a closed question, and it takes a clear yes.
"""

import re
import unicodedata

from phone_agent.actions import Finish
from phone_agent.config.files import device_data
from phone_agent.config.prompts import render
from phone_agent.model.dialects.base import Dialect
from phone_agent.model.dialects.reading import Unreadable, split_thinking, untagged
from phone_agent.model.messages import Size
from phone_agent.model.reply import ModelReply

_CLAUSE = re.compile(r"""[^\n,.!;:。、~—*"“”✅🎉]+""")
_LONE_JSON_VALUE = re.compile(r'\{\s*"(?:done|success|answer)"\s*:\s*"?(\w+)"?\s*\}')


def has_status(finish: Finish) -> bool:
    """Whether the reply stated `success`, rather than the dialect leaving it at its default."""
    return "success" in finish.model_fields_set


def says_done(words: str) -> bool:
    """Whether the words say nothing but that the task is done."""
    return all(re.fullmatch(_any_of("done"), clause) for clause in _clauses(words))


def question(lang: str) -> str:
    return render("loop#is_it_done", lang)


def answer_forms(dialect: Dialect, size: Size, lang: str) -> str:
    """Both answers in the model's own format, since a GUI-only model writes nothing else."""
    no, yes = (dialect.write(Finish(message=word), "", size) for word in ("NO", "YES"))
    return render("loop#yes_or_no", lang, no=no, yes=yes)


def is_yes(reply: ModelReply, dialect: Dialect, size: Size, last_words: str) -> bool:
    """Whether the reply to the closed question is a clear yes, as a finish or in bare words."""
    if reply.end == "length":
        return False
    try:
        action = dialect.read(reply.text, size).actions[0]
    except Unreadable:
        words = untagged(split_thinking(reply.text)[1])
        words = found[1] if (found := _LONE_JSON_VALUE.fullmatch(words)) else words
    else:
        if not isinstance(action, Finish) or not action.success:
            return False
        words = action.message if action.message or not has_status(action) else "yes"
    first, *rest = _clauses(words) or [""]
    if words.strip() == last_words.strip() or not re.fullmatch(_any_of("yes", "done"), first):
        return False  # to say the doubtful words again is no answer
    if not re.fullmatch(_any_of("yes"), first):
        return says_done(words)
    return not re.search(_any_of("hedges"), ", ".join(rest))


def _clauses(words: str) -> list[str]:
    found = _CLAUSE.findall(unicodedata.normalize("NFKC", words).lower())
    return [clause.strip() for clause in found if clause.strip()]


def _any_of(*lists: str) -> str:
    return "|".join(entry for name in lists for entry in device_data("verdict_words")[name])

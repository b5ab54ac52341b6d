// How each kind of record reads in a timeline.

import { path } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { zoomable } from "../lib/forms.js";
import { icon } from "../lib/icons.js";
import { facts, named, t } from "../lib/texts.js";
import { picture } from "../lib/widgets.js";

const place = ([x, y]) => `${Math.round(x)}, ${Math.round(y)}`;

/** What a step does, as in "Tap Search". A touch that has no label shows its place. */
export function actionLine({ action, source }, label) {
  const replayed = source === "recording" && h("span.hint", t("step.replayed"));
  const [words, where] = [label || wordsOf(action), !label && (action.point ?? action.start)];
  return h(
    "p.action",
    h("b", named("action", action.kind)),
    words && h("span.verbatim", words),
    where && h("span.hint", [where, action.end].filter(Boolean).map(place).join(" → ")),
    replayed,
  );
}

function wordsOf(action) {
  if (action.key) return named("key", action.key);
  if (action.kind === "wait") return t("time.seconds", { seconds: action.seconds });
  if (action.kind === "note") return action.message;
  return action.app ?? action.text ?? action.url ?? action.instruction ?? action.path;
}

function entry(tone, mark, title, ...details) {
  const lines = details.flat().map((it) => (typeof it === "string" ? it && h("p.thought.verbatim", it) : it));
  return h(`li.step.${tone}`, h("span.number", icon(mark)), h(".grow", h("p.action.verbatim", title), lines));
}

function answerOf({ form, answer }) {
  if (typeof answer === "string") return t("asked.words", { words: answer });
  if (!answer) return t(answer === null ? "asked.dropped" : "asked.no");
  return t(form === "confirm" ? "asked.yes" : "asked.handed_back");
}

function pictureOf(record, run) {
  const url = path`/api/runs/${run}/pictures/${record.picture}`;
  return record.picture && zoomable(picture(url, t("question.picture")));
}

const ENTRIES = {
  started: () => entry("quiet", "play", t("entry.resumed")),
  corrected: ({ text }) => h("li.correction", h("p.said.verbatim", text)),
  recalled: ({ notes }) => notes.length > 0 && entry("quiet", "memory", t("entry.recalled"), notes),
  asked: (record) => entry(record.answer ? "good" : "warn", "shield", answerOf(record), record.question),
  notice: (record, run) => entry("quiet", "info", record.text, pictureOf(record, run)),
  verified: ({ reason }) => entry("good", "tick", t("entry.verified"), reason),
  flow_step: ({ state, label, detail }) => {
    const look = { passed: ["good", "tick"], skipped: ["quiet", "dash"], failed: ["bad", "close"] }[state];
    return look && entry(...look, facts(named("flow_step", state), label), detail);
  },
  planned: ({ subtasks }) => {
    const lines = subtasks.map((subtask, at) => `${at + 1}. ${subtask.task}`);
    return lines.length > 0 && entry("busy", "runs", t("entry.planned"), lines);
  },
  subtask_started: ({ subtask }) => entry("busy", "play", subtask.task),
  reflected: ({ worked, reason, findings }) => {
    const look = worked ? ["good", "tick", t("entry.worked")] : ["warn", "alert", t("entry.did_not_work")];
    return entry(...look, reason, findings.map((finding) => finding.text));
  },
  tool_used: ({ tool, ok, origin }) => entry(ok ? "quiet" : "warn", "setup", t("entry.tool", { tool }), origin),
  learned: ({ findings }) => entry("quiet", "info", t("entry.learned"), findings.map((finding) => finding.text)),
};

/** The list item for a record, or nothing for one that is only bookkeeping. */
export const entryFor = (record, run) => ENTRIES[record.kind]?.(record, run);

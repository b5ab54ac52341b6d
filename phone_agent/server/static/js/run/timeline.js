// A run's records as a list, which grows as the run goes on.

import { expected, get, path } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { t } from "../lib/texts.js";
import { button, loading, note } from "../lib/widgets.js";
import { isOver, on, state, subscribe } from "../store.js";
import { actionLine, entryFor } from "./entries.js";

export function timeline(run, signal) {
  const list = h("ol.timeline");
  const thought = h("p.thought.verbatim");
  const thinking = h("li.step.thinking", h("span.number"), h(".grow", h("p.action", t("run.thinking")), thought));
  const element = h("", loading());
  /** The steps by number, for their results. */
  const steps = new Map();
  /** The events that come while the records are fetched; null once those are drawn. */
  let early = [];
  let [upTo, fetches, begun] = [0, 0, false];

  function add(record) {
    if (record.kind === "thinking") return thought.append(record.text);
    if (record.kind === "result") return showResult(record);
    if (record.kind === "corrected") fill(thought); // the decision under way is dropped
    if (record.kind === "started" && !begun) return (begun = true);
    const entry = record.kind === "decided" ? step(record) : entryFor(record, run);
    if (entry) thinking.before(entry);
  }

  function step({ step: number, decision, label }) {
    fill(thought);
    const reason = decision.thinking && h("p.thought.verbatim", decision.thinking);
    const body = h(".grow", actionLine(decision, label), reason);
    steps.set(number, { body, decision });
    return h("li.step", h("span.number", number), body);
  }

  function showResult({ step: number, ok, feedback, label }) {
    if (!steps.has(number)) return;
    const { body, decision } = steps.get(number);
    if (label) body.firstChild.replaceWith(actionLine(decision, label));
    if (!ok) body.append(note("warn", feedback || t(ok === null ? "step.unsure" : "step.not_done")));
  }

  function hear({ run: whose, record, id }) {
    if (whose !== run) return;
    if (early) early.push({ run, record, id });
    else if (id > upTo) add(record);
  }

  async function load() {
    const mine = ++fetches;
    early = [];
    const stored = await get(path`/api/runs/${run}/records`).catch(expected);
    if (mine !== fetches) return;
    if (stored instanceof Error) {
      return fill(element, note("bad", stored.message, button(t("retry"), load, { look: "small" })));
    }
    const missed = early;
    [early, upTo, begun] = [null, stored.event, false];
    fill(element, fill(list, thinking));
    stored.records.forEach(add);
    fill(thought, stored.thinking);
    missed.forEach(hear);
  }

  on("record", signal, hear);
  on("reset", signal, load);
  subscribe(signal, () => {
    const now = state.runs.get(run);
    thinking.hidden = now?.status !== "running";
    if (now && isOver(now)) fill(thought);
  });
  load();
  return element;
}

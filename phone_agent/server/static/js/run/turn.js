// One run in a conversation: the task, the steps, and how it ended.

import { h, redrawn, setText } from "../lib/dom.js";
import { facts, moment, named, t } from "../lib/texts.js";
import { announce } from "../lib/widgets.js";
import { isOver, state, subscribe } from "../store.js";
import { figures, reportLink, resumeButton, saveButton, statusBadge, toneOf } from "./actions.js";
import { timeline } from "./timeline.js";

/** The steps of a turn that is not `open` are fetched when somebody asks for them. */
export function turn(id, signal, open) {
  const first = state.runs.get(id);
  const summary = h("summary");
  const steps = h("details.steps", { ontoggle: showSteps }, summary);
  const ending = h(".ending");
  const showEnding = redrawn(ending, (run) => run && outcome(run));
  let wasOver = isOver(first);

  function showSteps() {
    if (steps.open && steps.children.length === 1) steps.append(timeline(id, signal));
  }

  subscribe(signal, () => {
    const run = state.runs.get(id);
    if (!run) return;
    setText(summary, figures(run));
    steps.hidden = isOver(run) && !run.has_report;
    showEnding(isOver(run) && run);
    if (isOver(run) && !wasOver) announce(facts(named("status", run.status), run.message));
    if (!isOver(run) && wasOver) steps.open = true;
    wasOver = isOver(run);
  });
  steps.open = open && !steps.hidden;

  const origin = facts(moment(first.started), first.schedule && t("run.scheduled"), first.follows && t("mode.follow"));
  return h("article.turn", h("p.hint.origin", origin), h("p.said.verbatim", first.task), steps, ending);
}

function outcome(run) {
  const grounds = run.established_by.map((basis) => named("basis", basis)).join(t("semicolon"));
  const message = run.message || (run.status === "cut_off" && t("run.cut_off"));
  return h(
    `.outcome.${toneOf(run.status)}`,
    statusBadge(run.status),
    message && h("p.verbatim", message),
    run.data !== null && h("pre", JSON.stringify(run.data, null, 2)),
    grounds && h("p.hint", t("run.grounds", { grounds })),
    h(".row", resumeButton(run), reportLink(run), saveButton(run)),
  );
}

// What can be done with a run, and how its state is shown.

import { path, post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { field, formDialog } from "../lib/forms.js";
import { cost, duration, facts, lang, named, t } from "../lib/texts.js";
import { badge, button, link, toast } from "../lib/widgets.js";
import { isOver, learn } from "../store.js";

const TONES = {
  done: "good",
  queued: "quiet",
  running: "busy",
  waiting: "warn",
  needs_person: "warn",
  limit: "warn",
  interrupted: "warn",
  cut_off: "warn",
  missed: "warn",
};

export const toneOf = (status) => TONES[status] ?? "bad";
export const statusBadge = (status) => badge(toneOf(status), named("status", status));

export function figures(run) {
  return facts(t("run.steps", { count: run.steps }), isOver(run) && duration(run.seconds), cost(run.usage));
}

/** Starts a run whose questions and messages are in the page's language. */
export const startRun = (what) => learn(post("/api/runs", { lang, ...what }));

/** Goes to where a run can be watched. */
export function watch(run) {
  if (!location.hash.startsWith("#/phones")) location.hash = path`#/phones/${run.phone}`;
}

export function resumeButton(run) {
  const resume = async () => watch(await learn(post(path`/api/runs/${run.id}/resume`)));
  return isOver(run) && run.resumable && button(t("run.resume"), resume, { look: "small", picture: "play" });
}

export function reportLink(run) {
  return run.has_report && link(t("run.report"), path`#/runs/${run.id}/report`, { look: "small plain", picture: "report" });
}

export function saveButton(run) {
  function ask() {
    const name = h("input", { name: "name", required: true });
    formDialog(t("run.save"), field(t("run.save.name"), name, t("run.save.hint")), t("save"), async () => {
      await post(path`/api/runs/${run.id}/save`, { name: name.value.trim() });
      toast("good", t("run.saved"));
    });
  }
  return run.status === "done" && run.mode === "task" && button(t("run.save"), ask, { look: "small plain", picture: "flows" });
}

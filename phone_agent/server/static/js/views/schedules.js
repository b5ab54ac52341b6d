// The schedules, and how to keep the console running for them.

import { get, path, post, remove } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { formDialog } from "../lib/forms.js";
import { facts, moment, t } from "../lib/texts.js";
import { button, copyable, empty, listRow, loaded, section, view } from "../lib/widgets.js";
import { phoneName } from "../phone/state.js";
import { statusBadge, watch } from "../run/actions.js";
import { allRuns, learn, on, state } from "../store.js";
import { scheduleForm } from "./schedule-form.js";

export function schedulesView(signal) {
  const list = h(".card");
  const reload = loaded(list, () => get("/api/schedules"), (schedules) =>
    schedules.length
      ? h("ul.list", schedules.map((schedule) => row(schedule, reload)))
      : empty("clock", t("schedules.none"), t("schedules.none.text")),
  );

  const progress = () => allRuns().filter((run) => run.schedule).map((run) => run.status).join();
  let known = progress();
  on("change", signal, () => {
    if (known !== progress()) reload();
    known = progress();
  });

  const adding = section(t("schedules.add"), h(".card.padded", scheduleForm(signal, reload)));
  return view(t("nav.schedules"), t("schedules.lead"), null, list, adding, service());
}

function row(schedule, reload) {
  const title = schedule.dream ? t("schedules.dream") : schedule.title;
  const details = facts(
    schedule.when,
    schedule.zone !== Intl.DateTimeFormat().resolvedOptions().timeZone && schedule.zone,
    schedule.next ? t("schedules.next", { time: moment(schedule.next) }) : t("schedules.over"),
    schedule.device_id && phoneName(schedule.device_id),
    ...schedule.grants.map((grant) => t(grant.max ? "schedules.grant" : "schedules.grant.free", grant)),
  );
  function askToDelete() {
    formDialog(t("schedules.delete"), h("p.verbatim", facts(title, schedule.when)), t("delete"), async () => {
      await remove(path`/api/schedules/${schedule.id}`);
      await reload();
    });
  }
  const runNow = async () => watch(await learn(post(path`/api/schedules/${schedule.id}/run`)));
  return listRow(
    title,
    details,
    schedule.last && lastRun(schedule.last),
    !schedule.dream && button(t("schedules.run"), runNow, { look: "small", picture: "play" }),
    button(t("delete"), askToDelete, { look: "plain bare", picture: "bin" }),
  );
}

function lastRun({ at, status, run }) {
  const shown = statusBadge(state.runs.get(run)?.status ?? status);
  const title = t("schedules.last", { time: moment(at) });
  return run ? h("a.last-run", { href: path`#/runs/${run}`, title }, shown) : h("span", { title }, shown);
}

function service() {
  const content = h(".card.padded");
  function ontoggle() {
    loaded(content, () => get("/api/service"), ({ entry, how }) => h(".stack", h("p", how), copyable(entry)));
  }
  return h("details", { ontoggle }, h("summary", t("schedules.service")), content);
}

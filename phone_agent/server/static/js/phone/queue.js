// The runs that wait for a phone.

import { path, post } from "../lib/api.js";
import { h, keyed } from "../lib/dom.js";
import { t } from "../lib/texts.js";
import { badge, button } from "../lib/widgets.js";
import { runsOn, subscribe } from "../store.js";

export function queue(phone, signal) {
  const list = h("ol.queue", { "aria-label": t("queue") });
  const show = keyed(list, signal, (run) => run.id, (run) => {
    const takeOut = () => post(path`/api/runs/${run.id}/stop`);
    return h(
      "li",
      badge("quiet", t("status.queued")),
      h("span.grow", { title: run.task }, run.task),
      button(t("queue.remove"), takeOut, { look: "plain bare small", picture: "close" }),
    );
  });
  subscribe(signal, () => show(runsOn(phone).filter((run) => run.status === "queued")));
  return list;
}

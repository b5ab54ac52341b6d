// Flows and remembered routes, each of which runs with one click.

import { get, path, remove } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { formDialog } from "../lib/forms.js";
import { facts, moment, t } from "../lib/texts.js";
import { badge, button, empty, listRow, loaded, section, view } from "../lib/widgets.js";
import { startRun, watch } from "../run/actions.js";
import { parameterFields, phoneChoice } from "./choices.js";

export function flowsView() {
  const [flows, routes] = [h(".card"), h(".card")];
  loaded(flows, () => get("/api/flows"), (found) =>
    found.flows.length
      ? h("ul.list", found.flows.map(flowRow))
      : empty("flows", t("flows.none"), t("flows.none.text", { folders: found.folders.join("\n") })),
  );
  const reloadRoutes = loaded(routes, () => get("/api/routes"), (found) =>
    found.length
      ? h("ul.list", found.map((route) => routeRow(route, reloadRoutes)))
      : empty("again", t("routes.none"), t("routes.none.text")),
  );
  return view(t("nav.flows"), t("flows.lead"), null, section(t("flows.saved"), flows), section(t("routes"), routes));
}

function flowRow(flow) {
  if (flow.errors.length) return listRow(flow.name, flow.errors.join("\n"), badge("bad", t("flows.broken")));
  return listRow(flow.name, flow.path, runButton(flow.name, { flow: flow.path }, flow.params));
}

function routeRow(route, reload) {
  function askToForget() {
    formDialog(t("routes.forget"), h("p.verbatim", route.task), t("forget"), async () => {
      await remove(path`/api/routes/${route.id}`);
      await reload();
    });
  }
  const forget = button(t("forget"), askToForget, { look: "plain bare", picture: "bin" });
  const details = facts(t("run.steps", { count: route.moves }), ...route.apps, moment(route.at));
  return listRow(route.task, details, runButton(route.task, { route: route.id }), forget);
}

/** It asks first only if there is a phone to choose or a parameter to give. */
function runButton(name, what, params = {}) {
  async function run() {
    const [phone, given] = [phoneChoice(), parameterFields(params)];
    const values = () => (given.elements.length ? given.values() : undefined);
    const start = async () => watch(await startRun({ ...what, phone: phone.value(), params: values() }));
    if (phone.element || given.elements.length) formDialog(name, [phone.element, given.elements], t("flows.run"), start);
    else await start();
  }
  return button(t("flows.run"), run, { look: "small", picture: "play", "aria-label": `${t("flows.run")}: ${name}` });
}

// Past runs: their list, one run, and its report.

import { expected, get, path, post } from "../lib/api.js";
import { fill, h, keyed, redrawn } from "../lib/dom.js";
import { drafted } from "../lib/forms.js";
import { facts, moment, t } from "../lib/texts.js";
import { button, empty, failure, link, listRow, loaded, loading, view } from "../lib/widgets.js";
import { phoneName } from "../phone/state.js";
import { figures, reportLink, resumeButton, statusBadge } from "../run/actions.js";
import { turn } from "../run/turn.js";
import { allRuns, isOver, learn, state, subscribe } from "../store.js";

const PAGE = 50;

export function runsView(signal, id, part) {
  if (part === "report") return reportView(id);
  return id ? runView(id, signal) : listView(signal);
}

function listView(signal) {
  const search = drafted("runs", h("input", { type: "search", placeholder: t("runs.search"), "aria-label": t("runs.search") }));
  const [list, instead] = [h("ul.list"), h("", loading())];
  const more = button(t("runs.more"), load, { hidden: true });
  const show = keyed(list, signal, (run) => run.id, row);
  let fetched = null;

  function update() {
    if (fetched === null) return;
    const words = search.value.trim().toLowerCase();
    const runs = allRuns().reverse().filter((run) => `${run.task} ${run.message} ${run.id}`.toLowerCase().includes(words));
    show(runs);
    const nothing = words
      ? empty("runs", t("no_match"), t("no_match.text"))
      : empty("runs", t("runs.none"), t("runs.none.text"), link(t("runs.start"), "#/phones", { look: "primary" }));
    fill(instead, !runs.length && nothing);
  }

  async function load() {
    const runs = await learn(get(`/api/runs?limit=${PAGE}&offset=${fetched ?? 0}`));
    fetched += runs.length;
    more.hidden = runs.length < PAGE;
    if (!signal.aborted) update();
  }

  const start = () => load().catch((error) => fill(instead, failure(expected(error), start)));
  start();
  search.addEventListener("input", update);
  subscribe(signal, update);
  return view(t("nav.runs"), t("runs.lead"), search, h(".card", list, instead), h(".row", more));
}

function row({ id }, signal) {
  const element = h("li");
  const show = redrawn(element, (run) => {
    const name = h("a.name", { href: path`#/runs/${id}` }, run.task);
    const details = facts(moment(run.started), run.phone && phoneName(run.phone), figures(run));
    return [...listRow(name, details, resumeButton(run), reportLink(run), h("span.status", statusBadge(run.status))).children];
  });
  subscribe(signal, () => state.runs.has(id) && show(state.runs.get(id)));
  return element;
}

const backTo = (label, href) => h("nav.row", link(label, href, { look: "small plain", picture: "left" }));

function runView(id, signal) {
  const card = h(".card.padded");
  const watching = h("span");
  loaded(card, () => learn(get(path`/api/runs/${id}`)), () => !signal.aborted && turn(id, signal, true));
  const show = redrawn(watching, (phone) => phone && link(t("run.watch"), path`#/phones/${phone}`, { look: "primary", picture: "phone" }));
  subscribe(signal, () => {
    const run = state.runs.get(id);
    show(run && !isOver(run) && run.phone);
  });
  const element = view(t("run"), id, watching, card);
  element.prepend(backTo(t("nav.runs"), "#/runs"));
  return element;
}

function reportView(id) {
  const [sheet, back] = [h(".card.sheet"), backTo(t("run"), path`#/runs/${id}`)];
  loaded(sheet, () => post(path`/api/runs/${id}/report-link`), ({ url }) => {
    back.append(h("span.grow"), h("a.button.small.plain", { href: url, download: `${id}.html` }, t("run.download")));
    return h("iframe", { src: url, title: t("run.report"), sandbox: "allow-scripts" });
  });
  return h(".report", h("h1.unseen", t("run.report")), back, sheet);
}

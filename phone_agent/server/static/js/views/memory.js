// What the agent remembers: read it, search it, add to it and forget it.

import { get, path, post, remove } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { clear, drafted, field, form, formDialog, tick } from "../lib/forms.js";
import { facts, t } from "../lib/texts.js";
import { button, empty, listRow, loaded, section, toast, view } from "../lib/widgets.js";
import { state } from "../store.js";

const TYPING_PAUSE = 250;

export function memoryView() {
  const page = (...parts) => view(t("nav.memory"), t("memory.lead"), ...parts);
  if (!state.console.memory) return page(null, h(".card", empty("memory", t("memory.off"), t("memory.off.text"))));

  const search = drafted("memory:search", h("input", { type: "search", placeholder: t("memory.search"), "aria-label": t("memory.search") }));
  const list = h(".card");
  const query = () => search.value.trim();
  const reload = loaded(list, () => get(query() ? path`/api/memory?query=${query()}` : "/api/memory"), (entries) => {
    if (entries.length) return h("ul.list", entries.map((entry) => row(entry, reload)));
    return query() ? empty("memory", t("no_match"), t("no_match.text")) : empty("memory", t("memory.none"), t("memory.none.text"));
  });
  let timer;
  search.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(reload, TYPING_PAUSE);
  });
  return page(search, list, section(t("memory.add"), h(".card.padded", addForm(reload))));
}

function row(entry, reload) {
  function askToForget() {
    const purge = h("input", { type: "checkbox" });
    const fields = [h("p.verbatim", entry.text), tick(t("memory.purge"), purge)];
    formDialog(t("memory.forget"), fields, t("forget"), async () => {
      const { elsewhere } = await remove(path`/api/memory/${entry.id}?purge=${purge.checked}`);
      toast(elsewhere.length ? "warn" : "good", elsewhere.join("\n") || t("memory.forgotten"));
      await reload();
    });
  }
  const details = facts(entry.page.replace(/\.md$/, ""), entry.date, t("memory.confidence", { percent: Math.round(100 * entry.confidence) }));
  return listRow(h("p.verbatim", entry.text), details, button(t("forget"), askToForget, { look: "small plain", picture: "bin" }));
}

function addForm(added) {
  const text = drafted("memory:text", h("input", { name: "text", required: true, autocomplete: "off", placeholder: t("memory.example") }));
  const app = drafted("memory:app", h("input", { name: "app", autocomplete: "off" }));
  const fields = h(".fields", field(t("memory.text"), text), field(t("memory.app"), app));
  return form(fields, t("memory.remember"), async () => {
    await post("/api/memory", { text: text.value, app: app.value.trim() || undefined });
    clear(text, app);
    await added();
    return t("memory.added");
  });
}

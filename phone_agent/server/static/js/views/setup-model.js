// The form for the provider, the model and the key.

import { h } from "../lib/dom.js";
import { drafted, field, forgetDrafts, form, select, VERBATIM } from "../lib/forms.js";
import { named, t } from "../lib/texts.js";
import { saveSetup, state } from "../store.js";

const OTHER = "";

export function modelForm(setup) {
  let saved = setup;
  const providers = setup.providers.map(({ name }) => [name, named("provider", name)]);
  const provider = select([...providers, [OTHER, t("provider.other")]], { name: "provider" });
  const url = h("input", { ...VERBATIM, name: "base_url", type: "url" });
  const model = h("input", { ...VERBATIM, name: "model", required: true });
  const key = h("input", { name: "api_key", type: "password", autocomplete: "new-password" });
  const chosen = () => setup.providers.find(({ name }) => name === provider.value);
  const controls = [provider, url, model, key];

  function showNeeds() {
    const sameHost = provider.value === (saved.provider ?? OTHER) && url.value === (saved.base_url ?? "");
    const keepsKey = saved.has_key && sameHost;
    url.placeholder = chosen()?.url ?? "https://example.com/v1";
    url.required = !chosen();
    key.required = Boolean(chosen()?.needs_key) && !saved.has_key;
    key.placeholder = keepsKey ? t("setup.key.kept") : chosen()?.needs_key ? "" : t("setup.key.optional");
  }

  function offerDefaults() {
    if (!url.disabled) url.value = "";
    if (!model.disabled) model.value = chosen()?.model ?? "";
    for (const control of [url, model]) control.dispatchEvent(new Event("input"));
  }

  async function save() {
    const given = controls.filter((control) => !control.disabled && (control !== key || key.value));
    saved = await saveSetup(Object.fromEntries(given.map(({ name, value }) => [name, value.trim()])));
    key.value = "";
    forgetDrafts(provider, url, model);
    showNeeds();
    return t("saved");
  }

  for (const control of controls) control.disabled = setup.fixed.includes(control.name);
  if (state.console.model_ready) {
    [provider.value, url.value, model.value] = [setup.provider ?? OTHER, setup.base_url ?? "", setup.model];
  } else {
    offerDefaults();
  }
  for (const control of [provider, url, model]) if (!control.disabled) drafted(`setup:${control.name}`, control);
  provider.addEventListener("change", offerDefaults);
  url.addEventListener("input", showNeeds);
  showNeeds();

  const labelled = (control, hint) => field(named("setting", control.name), control, control.disabled ? t("setup.fixed") : hint);
  const fields = [
    h(".fields", labelled(provider), labelled(model, t("setup.model.hint"))),
    h(".fields", labelled(key, t("setup.key.hint")), labelled(url, t("setup.url.hint"))),
  ];
  return form(fields, t("save"), save);
}

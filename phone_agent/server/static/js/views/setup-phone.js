// The phones that adb sees, and forms to connect or pair one over Wi-Fi.

import { post } from "../lib/api.js";
import { h, redrawn } from "../lib/dom.js";
import { clear, drafted, field, form, VERBATIM } from "../lib/forms.js";
import { facts, t } from "../lib/texts.js";
import { badge, listRow, loading, note } from "../lib/widgets.js";
import { phoneName, phoneState } from "../phone/state.js";
import { loadPhones, state, subscribe } from "../store.js";

export function phoneSetup(signal) {
  const found = h("", { "aria-live": "polite" });
  const show = redrawn(found, ({ phones, error }) => {
    if (error) return note("bad", error);
    if (!phones) return loading();
    return phones.length ? h("ul.list.inset", phones.map(row)) : note("busy", t("setup.phone.usb"));
  });
  subscribe(signal, () => {
    const phones = state.phones?.map((phone) => ({ ...phone, ...phoneState(phone.id) }));
    show({ phones, error: state.phonesError?.message });
  });
  return h(
    ".stack",
    found,
    h("details", h("summary", t("setup.pair")), pairForm()),
    h("details", h("summary", t("setup.connect")), connectForm()),
  );
}

function row({ id, link, fix, tone, words }) {
  return listRow(phoneName(id), facts(id, link, fix), badge(tone, words));
}

function addressField(name) {
  const input = drafted(name, h("input", { ...VERBATIM, name: "address", placeholder: "192.168.1.20:37000" }));
  return [input, field(t("setup.address"), input, t("setup.address.hint"))];
}

function connectForm() {
  const [address, labelled] = addressField("setup:connect");
  return form(h(".fields", labelled), t("setup.connect.do"), async () => {
    const { id } = await post("/api/phones/connect", { address: address.value.trim() || undefined });
    clear(address);
    await loadPhones();
    return t("setup.connected", { id });
  });
}

function pairForm() {
  const [address, labelled] = addressField("setup:pair");
  const code = h("input", { ...VERBATIM, name: "code", required: true, inputmode: "numeric", placeholder: "123456" });
  const fields = [h("p.hint", t("setup.pair.how")), h(".fields", field(t("setup.code"), code), labelled)];
  return form(fields, t("setup.pair.do"), async () => {
    const given = { code: code.value.replace(/\s/g, ""), address: address.value.trim() || undefined };
    const { id } = await post("/api/phones/pair", given);
    clear(code, address);
    await loadPhones();
    return id ? t("setup.connected", { id }) : t("setup.paired");
  });
}

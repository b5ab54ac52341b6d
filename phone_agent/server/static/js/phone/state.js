// What to call a phone, and how it is.

import { named, t } from "../lib/texts.js";
import { activeOn, questionOn, state } from "../store.js";

export const findPhone = (id) => state.phones?.find((phone) => phone.id === id);

/** Its model, with the end of its id if another phone is of the same model. */
export function phoneName(id) {
  const model = findPhone(id)?.model?.replaceAll("_", " ");
  if (!model) return id;
  const twins = state.phones.filter((phone) => phone.model === findPhone(id).model);
  if (twins.length === 1) return model;
  const endOf = (whole) => whole.match(/\w{0,4}$/)[0];
  const endsDiffer = new Set(twins.map((phone) => endOf(phone.id))).size === twins.length;
  return `${model} ${endsDiffer ? endOf(id) : id}`;
}

export function phoneState(id) {
  const phone = findPhone(id);
  if (!state.online) return { tone: "quiet", words: t("phone.unknown") };
  if (questionOn(id)) return { tone: "warn", words: t("status.waiting") };
  if (phone?.state !== "device") return { tone: "bad", words: named("phone", phone?.state ?? "offline") };
  if (phone.busy) return { tone: "warn", words: t("phone.busy") };
  if (activeOn(id)) return { tone: "busy", words: t("status.running") };
  return { tone: "good", words: t("phone.ready") };
}

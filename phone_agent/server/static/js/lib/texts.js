// The page's words, numbers and times in the reader's language. The words are in ../../texts.

const LOCALES = { cn: "zh-CN", en: "en" };
const fetchTexts = async (name) => [name, await (await fetch(`/static/texts/${name}.json`)).json()];
/** Both are fetched at the start, so that a switch needs no connection. */
const TEXTS = Object.fromEntries(await Promise.all(Object.keys(LOCALES).map(fetchTexts)));
let texts = TEXTS.en;

/** `cn` or `en`, as the API names them. */
export let lang = "en";

/** Takes the language that the reader chose, or else the console's, or else the browser's. */
export function chooseLanguage(ofConsole) {
  const ofBrowser = navigator.language.startsWith("zh") ? "cn" : "en";
  lang = [localStorage.getItem("lang"), ofConsole, ofBrowser].find((name) => name in TEXTS);
  texts = TEXTS[lang];
  document.documentElement.lang = LOCALES[lang];
}

/** A text, with its `{names}` filled in. With a `count` of 1, the key's `.one` form is preferred. */
export function t(key, values = {}) {
  const text = (values.count === 1 && texts[`${key}.one`]) || (texts[key] ?? key);
  return text.replace(/\{(\w+)\}/g, (_, name) => values[name]);
}

/** The name of something that the server names, or its own name if the page has no word for it. */
export function named(group, name) {
  return texts[`${group}.${name}`] ?? name.replaceAll("_", " ");
}

/** A moment, given as ISO text or Unix seconds, such as "Today 08:30". */
export function moment(when) {
  const date = new Date(typeof when === "number" ? when * 1000 : when);
  const format = (options) => date.toLocaleString(LOCALES[lang], options);
  const time = format({ hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
  const midnight = (day) => new Date(day).setHours(0, 0, 0, 0);
  const days = Math.round((midnight(date) - midnight(Date.now())) / 86_400_000);
  if (Math.abs(days) <= 1) return `${named("day", ["yesterday", "today", "tomorrow"][days + 1])} ${time}`;
  const year = date.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  return `${format({ year, month: "short", day: "numeric" })} ${time}`;
}

export function duration(total) {
  const whole = Math.round(total);
  if (whole < 60) return t("time.seconds", { seconds: whole });
  return t("time.minutes", { minutes: Math.floor(whole / 60), seconds: whole % 60 });
}

/** What a run's calls cost. Where the price is unknown, their tokens. */
export function cost(usage) {
  if (!usage.calls) return "";
  if (usage.cost !== null) return `$${usage.cost.toFixed(4)}`;
  const tokens = usage.input_tokens + usage.output_tokens;
  return t("run.tokens", { tokens: tokens.toLocaleString(LOCALES[lang]) });
}

/** Short facts on one line. */
export const facts = (...parts) => parts.filter(Boolean).join(" · ");

// What the page knows of the server, kept up to date by its events. Views read it and subscribe.

import { expected, get, path, put } from "./lib/api.js";
import { followEvents } from "./lib/events.js";
import { lang } from "./lib/texts.js";
import { repeat } from "./lib/time.js";

const PHONES_EVERY = 3000;

export const state = {
  console: null,
  online: true,
  /** Null until they have been listed. */
  phones: null,
  phonesError: null,
  runs: new Map(),
  questions: [],
};

const bus = new EventTarget();
const emit = (name, detail) => bus.dispatchEvent(new CustomEvent(name, { detail }));
const changed = () => emit("change");

/** For each run, when an event last told of it. An answer that was asked for before then is stale. */
const heardAt = new Map();
/** For each resumed run, the time that it takes in its conversation. */
const resumedAt = new Map();

/** Listens for `change`, `reset` or `record` until the signal is aborted. */
export function on(name, signal, listener) {
  bus.addEventListener(name, (event) => listener(event.detail), { signal });
}

/** Calls `draw` now and after each change. */
export function subscribe(signal, draw) {
  on("change", signal, draw);
  draw();
}

export const isActive = (run) => run.status === "running" || run.status === "waiting";
export const isOver = (run) => !isActive(run) && run.status !== "queued";
export const usablePhones = () => (state.phones ?? []).filter((phone) => phone.state === "device");
export const questionOn = (phone) => state.questions.find((question) => question.phone === phone);
export const activeOn = (phone) => runsOn(phone).find(isActive);

const timeOf = (run) => resumedAt.get(run.id) ?? Date.parse(run.started);

/** The runs that the page knows, oldest first. */
export const allRuns = () => [...state.runs.values()].sort((a, b) => timeOf(a) - timeOf(b));
export const runsOn = (phone) => allRuns().filter((run) => run.phone === phone);

/** Takes in the run or runs that a request gives, unless an event has overtaken the answer. */
export async function learn(answer) {
  const askedAt = performance.now();
  const result = await answer;
  for (const run of [result].flat().reverse()) {
    if (!(heardAt.get(run.id) > askedAt)) keep(run);
  }
  changed();
  return result;
}

export const loadRunsOn = (phone) => learn(get(path`/api/runs?limit=10&phone=${phone}`));

export async function loadConsole() {
  state.console = await get("/api/console");
  changed();
}

/** Stores settings. The first time, the page's language goes with them, for schedules and links. */
export async function saveSetup(changes) {
  const saved = await put("/api/setup", { ...changes, lang: state.console.lang ? undefined : lang });
  await loadConsole();
  return saved;
}

export async function loadPhones() {
  try {
    state.phones = await get("/api/phones");
    state.phonesError = null;
  } catch (error) {
    if (expected(error).code === 0 && state.phones) return; // the banner tells of a lost connection
    state.phones = [];
    state.phonesError = error;
  }
  changed();
}

export function closeQuestion(id) {
  state.questions = state.questions.filter((question) => question.id !== id);
  changed();
}

/** Keeps the state true until the signal is aborted. */
export function connect(signal) {
  followEvents({ handle, connected }, signal);
  // A hidden tab has no events, but its title still tells of a question.
  repeat(PHONES_EVERY, signal, () => (document.hidden ? loadQuestions().catch(expected) : loadPhones()));
}

function connected(online) {
  if (state.online === online) return;
  state.online = online;
  if (online) dispatchEvent(new Event("reconnected"));
  changed();
}

async function handle(name, data, id) {
  if (name === "record") return emit("record", { ...data, id });
  if (name === "question_closed") return closeQuestion(data.id);
  if (name === "reset") {
    await Promise.all([loadConsole(), loadQuestions(), reloadRuns()]);
    return emit("reset");
  }
  if (name === "run") {
    heardAt.set(data.id, performance.now());
    keep(data);
  } else if (name === "question" && !state.questions.some((open) => open.id === data.id)) {
    state.questions.push(data);
  }
  changed();
}

function keep(run) {
  const before = state.runs.get(run.id);
  if (before && isOver(before) && !isOver(run)) resumedAt.set(run.id, timeOf(allRuns().at(-1)) + 1);
  state.runs.set(run.id, run);
}

async function loadQuestions() {
  state.questions = await get("/api/questions");
  changed();
}

/** A run that was only queued is gone after a restart of the server. */
async function reloadRuns() {
  const unfinished = allRuns().filter((run) => !isOver(run));
  const listed = new Set((await learn(get("/api/runs"))).map((run) => run.id));
  for (const { id } of unfinished) if (!listed.has(id)) state.runs.delete(id);
  changed();
}

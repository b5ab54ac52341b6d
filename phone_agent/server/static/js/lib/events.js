// Reads the server's events. `EventSource` cannot send a token, so this reads the stream itself.

import { expected, request, unreachable } from "./api.js";
import { repeat, within } from "./time.js";

const SILENCE = 40_000; // the server sends a comment every 15 s
const RETRY = 1000;

/**
 * Hands each event to `handle`, one at a time, and connects again after any break, from the last
 * event that it had. A hidden tab lets go, since a browser has six connections for all its tabs.
 */
export function followEvents({ handle, connected }, signal) {
  let lastId = null;

  async function read(connection) {
    const headers = lastId === null ? {} : { "Last-Event-ID": lastId };
    const response = await request("/api/events", { headers, signal: connection.signal });
    connected(true);
    for await (const event of eventsOf(response, () => connection.abort())) {
      await handle(event.event, JSON.parse(event.data), Number(event.id));
      lastId = event.id ?? lastId;
    }
  }

  repeat(RETRY, signal, async () => {
    if (document.hidden) return;
    const connection = within(signal);
    document.addEventListener("visibilitychange", () => connection.abort(), { signal: connection.signal });
    await read(connection).catch(expected);
    connection.abort();
    if (!document.hidden && !signal.aborted) connected(false);
  });
}

async function* eventsOf(response, giveUp) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  while (true) {
    const timer = setTimeout(giveUp, SILENCE);
    const { value, done } = await reader.read().catch(unreachable).finally(() => clearTimeout(timer));
    if (done) return;
    const blocks = (rest + value).split(/\r?\n\r?\n/);
    rest = blocks.pop();
    for (const block of blocks) {
      const fields = block.split(/\r?\n/).map((line) => line.match(/^(\w+): ?(.*)$/s)?.slice(1));
      const event = Object.fromEntries(fields.filter(Boolean));
      if (event.data) yield event;
    }
  }
}

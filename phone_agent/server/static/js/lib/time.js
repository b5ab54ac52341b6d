// Waiting, in ways that end when a view is left.

/** Resolves after a while, or as soon as the signal is aborted. */
export function sleep(milliseconds, signal) {
  return new Promise((resolve) => {
    const timer = setTimeout(wake, milliseconds);
    signal?.addEventListener("abort", wake);
    function wake() {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    }
  });
}

/** Does something now, and again that long after each time has ended. */
export async function repeat(milliseconds, signal, work) {
  while (!signal.aborted) {
    await work();
    await sleep(milliseconds, signal);
  }
}

/** A controller that is also aborted when `parent` is. */
export function within(parent) {
  const child = new AbortController();
  if (parent.aborted) child.abort();
  parent.addEventListener("abort", () => child.abort(), { signal: child.signal });
  return child;
}

// The icons: strokes on a grid of 24.

import { svg } from "./dom.js";

const ring = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
const box = (x, y, width, height, r) =>
  `M${x + r} ${y}h${width - 2 * r}q${r} 0 ${r} ${r}v${height - 2 * r}q0 ${r} ${-r} ${r}` +
  `h${2 * r - width}q${-r} 0 ${-r} ${-r}v${2 * r - height}q0 ${-r} ${r} ${-r}z`;

const PATHS = {
  phone: `${box(6, 2.5, 12, 19, 3)}M11 18h2`,
  runs: "M9 6h11M9 12h11M9 18h11M4 6h1M4 12h1M4 18h1",
  flows: `${ring(6, 5.5, 2.5)}${ring(18, 18.5, 2.5)}M8.5 5.5h7a3.2 3.2 0 0 1 0 6.5h-7a3.2 3.2 0 0 0 0 6.5h7`,
  clock: `${ring(12, 12, 9)}M12 7v5l3.5 2`,
  memory: "M6 5q0-2 2-2h8q2 0 2 2v16l-6-4.5L6 21z",
  setup: `M3 7h9m6 0h3M3 17h3m6 0h9${ring(15, 7, 2.8)}${ring(9, 17, 2.8)}`,
  sun: `${ring(12, 12, 4)}M12 2.5v2m0 15v2M2.5 12h2m15 0h2M5.3 5.3l1.4 1.4m10.6 10.6 1.4 1.4M5.3 18.7l1.4-1.4M17.3 6.7l1.4-1.4`,
  moon: "M20 14.5A8.5 8.5 0 1 1 9.5 4 7 7 0 0 0 20 14.5z",
  leave: "M10 4H6q-2 0-2 2v12q0 2 2 2h4M10 12h11m-4-4 4 4-4 4",
  send: "M12 19V5m-6 6 6-6 6 6",
  stop: box(6, 6, 12, 12, 2),
  play: "M7 4.5v15L19 12z",
  plus: "M12 5v14M5 12h14",
  close: "M6 6l12 12M18 6 6 18",
  tick: "m5 12.5 4.5 4.5L19 7.5",
  dash: "M7 12h10",
  alert: `${ring(12, 12, 9)}M12 7.5v5.5m0 3.3v.2`,
  info: `${ring(12, 12, 9)}M12 11v5.5m0-9v.2`,
  shield: "M12 3 4.5 6v6q0 6 7.5 9 7.5-3 7.5-9V6zM12 8v4.5m0 3v.2",
  pointer: "M5 4l5.5 16 2.6-6.9L20 10.5z",
  target: `${ring(12, 12, 6.5)}M12 2v6m0 8v6M2 12h6m8 0h6`,
  chat: "M4 6q0-2 2-2h12q2 0 2 2v9q0 2-2 2H9l-5 4z",
  report: "M6 3h8l5 5v13H6zM14 3v5h5M9.5 13h6m-6 4h6",
  copy: `${box(9, 9, 11, 11, 2)}M5 15q-1 0-1-2V6q0-2 2-2h7q2 0 2 1`,
  bin: "M4 7h16M9 7V4h6v3M6.5 7l1 13h9l1-13",
  again: "M20 12a8 8 0 1 1-2.6-5.9L20 8.5M20 3.5v5h-5",
  back: "M16 5v14L6 12z",
  home: ring(12, 12, 7),
  recents: box(6, 6, 12, 12, 1.5),
  enter: "M19 5v7q0 2-2 2H5m4-4-4 4 4 4",
  erase: "M9 5h12v14H9l-6-7zM12 9.5l5 5m0-5-5 5",
  eye: `M2.5 12Q6 5.5 12 5.5t9.5 6.5Q18 18.5 12 18.5T2.5 12z${ring(12, 12, 2.6)}`,
  left: "m14 6-6 6 6 6",
  expand: "M14 4h6v6M10 20H4v-6M20 4l-6 6M4 20l6-6",
};

/** An icon that a screen reader skips, since words always go with it. */
export function icon(name) {
  return svg("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: PATHS[name] }));
}

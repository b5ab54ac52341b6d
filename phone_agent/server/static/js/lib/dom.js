// Builds elements. Every string becomes a text node, so nothing here can turn text into markup.

import { within } from "./time.js";

const SVG = "http://www.w3.org/2000/svg";

/**
 * An element, as in `h("a.button.small", { href, onclick }, "Open")`.
 * The attributes are optional. Children that are null, undefined, false or empty are left out.
 */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElement(tag || "div"), classes, rest);
}

/** The same, for a drawing. */
export function svg(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElementNS(SVG, tag), classes, rest);
}

/** Replaces an element's children. */
export function fill(element, ...children) {
  element.replaceChildren(...present(children));
  return element;
}

/** Sets an element's text only if it differs, so that a screen reader is not told twice. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * Makes a function that shows a list of items in `parent`. An item whose key was there before keeps
 * its element, and with it the focus and anything half typed. `draw` also gets a signal, which is
 * aborted when the item goes.
 */
export function keyed(parent, signal, keyOf, draw) {
  const drawn = new Map();
  return (items) => {
    const wanted = new Map(items.map((item) => [keyOf(item), item]));
    for (const [key, { element, life }] of drawn) {
      if (wanted.has(key)) continue;
      life.abort();
      element.remove();
      drawn.delete(key);
    }
    [...wanted].forEach(([key, item], at) => {
      if (!drawn.has(key)) {
        const life = within(signal);
        drawn.set(key, { life, element: draw(item, life.signal) });
      }
      const [{ element }, there] = [drawn.get(key), parent.children[at] ?? null];
      if (there !== element) parent.insertBefore(element, there);
    });
  };
}

/** Makes a function that redraws `parent` only when its argument differs from the last one. */
export function redrawn(parent, draw) {
  let last;
  return (value) => {
    const now = JSON.stringify([value]);
    if (now !== last) fill(parent, draw(value));
    last = now;
  };
}

let ids = 0;

/** An id that no other element has. */
export const newId = () => `id-${++ids}`;

function build(element, classes, rest) {
  element.classList.add(...classes);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value === undefined || value === null || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, rest);
}

function present(children) {
  return children.flat(Infinity).filter((child) => child || child === 0);
}

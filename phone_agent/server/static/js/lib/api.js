// Calls the console's API with the token.

import { t } from "./texts.js";

/** A refusal by the server, or, with the code 0, no answer at all. Its message is for people. */
export class ApiError extends Error {
  constructor(message, code) {
    super(message);
    this.code = code;
  }
}

/** Moves a token from the address to the browser's storage, so that history does not keep it. */
export function adoptToken() {
  const given = tokenIn(location.href);
  if (!given) return false;
  localStorage.setItem("token", given);
  history.replaceState(null, "", location.pathname);
  return true;
}

/** The token of an address such as `serve` prints. */
export function tokenIn(address) {
  return new URLSearchParams(address.match(/[#?](token=[^#]*)/)?.[1]).get("token");
}

/** A tag for paths, which escapes each value: path`/api/runs/${id}`. */
export function path(parts, ...values) {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

/** The response, if it is no error. A 401 also tells the page to sign in again. */
export async function request(url, { method = "GET", body, headers, signal } = {}) {
  const sent = {
    Authorization: `Bearer ${localStorage.getItem("token") ?? ""}`,
    "Accept-Language": document.documentElement.lang,
    ...headers,
  };
  if (body) sent["Content-Type"] = "application/json";
  const options = { method, headers: sent, body: JSON.stringify(body), signal, cache: "no-store" };
  const response = await fetch(url, options).catch(unreachable);
  if (response.ok || response.status === 304) return response;
  if (response.status === 401) dispatchEvent(new Event("tokenrefused"));
  const refusal = await response.json().catch(() => ({})); // a proxy's error is not JSON
  throw new ApiError(refusal.error ?? t("error.http", { code: response.status }), response.status);
}

/** Raises the error that stands for a connection that failed or was cut. */
export function unreachable() {
  throw new ApiError(t("error.unreachable"), 0);
}

/** For `catch`: gives an ApiError back, and raises anything else again, since that is a bug. */
export function expected(error) {
  if (error instanceof ApiError) return error;
  throw error;
}

async function json(method, url, body) {
  const response = await request(url, { method, body });
  return response.status === 204 ? null : response.json().catch(unreachable);
}

export const get = (url) => json("GET", url);
export const post = (url, body = {}) => json("POST", url, body);
export const put = (url, body) => json("PUT", url, body);
export const remove = (url) => json("DELETE", url);

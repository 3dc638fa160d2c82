// Requests to the daemon.

// Relative to the page, for a proxy's sub-path; and without the "user:password@" that the page's
// own address may have, since fetch() refuses that.
const BASE = location.origin + location.pathname;
const PATIENCE_MS = 15000;

/** The daemon, or a proxy, has answered with an error. */
export class Refusal extends Error {}

/** A signal that gives up a request which has taken too long. */
export function patience() {
  const controller = new AbortController();

  setTimeout(() => controller.abort(), PATIENCE_MS);
  return controller.signal;
}

/** @param {unknown} error */
export function explain(error) {
  return error instanceof Refusal ? error.message : "the daemon does not answer";
}

/**
 * @param {string} path
 * @param {RequestInit} options
 */
export async function request(path, options) {
  const response = await fetch(new URL(path, BASE), {cache: "no-store", ...options});
  if (response.ok) {
    return response;
  }

  const body = await response.json().catch(() => null);
  throw new Refusal(body?.error ?? `HTTP status ${response.status}`);
}

/**
 * @param {string} path
 * @returns {Promise<any>}
 */
export async function get(path) {
  return (await request(path, {signal: patience()})).json();
}

/**
 * @param {"PATCH"|"POST"} method
 * @param {string} path
 * @param {Changes} [changes]
 */
export async function send(method, path, changes) {
  const response = await request(path, {
    method,
    headers: changes && {"Content-Type": "application/json"},
    body: JSON.stringify(changes),
    signal: patience(),
  });
  await response.arrayBuffer();
}

/** @param {string} name */
export function cameraPath(name) {
  return `api/cameras/${encodeURIComponent(name)}`;
}

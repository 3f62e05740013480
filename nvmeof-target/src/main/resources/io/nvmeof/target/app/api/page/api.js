// Requests to the target. Paths are relative, so the page also works below a proxy's prefix.

const TOKEN_KEY = 'nvmeof-token';
const READ_TIMEOUT_MS = 5000;
const CHANGE_TIMEOUT_MS = 30_000;

/** The target answered, and said no. */
export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** No answer came. The request's connection is closed, so the target will not start on it later. */
export class Silence extends Error {
  constructor() {
    super('the target does not answer');
  }
}

export const token = () => sessionStorage.getItem(TOKEN_KEY);
export const setToken = (text) => sessionStorage.setItem(TOKEN_KEY, text);
export const forgetToken = () => sessionStorage.removeItem(TOKEN_KEY);

/** A tag for templates, which keeps each name within its part of the path. */
export function path(parts, ...names) {
  return String.raw(parts, ...names.map(encodeURIComponent));
}

function silent() {
  throw new Silence();
}

async function request(route, options) {
  const headers = new Headers(options.headers);
  if (token() !== null) {
    headers.set('Authorization', `Bearer ${token()}`);
  }
  const response = await fetch(`v1/${route}`, { ...options, headers }).catch(silent);
  if (!response.ok) {
    // A proxy's error is not JSON.
    const reply = await response.json().catch(() => ({}));
    throw new Refusal(response.status, reply.error ?? `HTTP status ${response.status}`);
  }
  return response;
}

export async function get(route) {
  const response = await request(route, { signal: AbortSignal.timeout(READ_TIMEOUT_MS) });
  return response.json().catch(silent);
}

export async function getFile(route, signal) {
  const response = await request(route, { signal });
  return response.blob().catch(silent);
}

/** Gives up when the signal says so, or when the target takes too long. */
export async function send({ method, route, body = {} }, signal) {
  const response = await request(route, {
    method,
    headers: { 'Content-Type': 'application/json' },
    body: JSON.stringify(body),
    signal: AbortSignal.any([signal, AbortSignal.timeout(CHANGE_TIMEOUT_MS)]),
  });
  return response.json().catch(silent);
}

// These describe a change. Only controls.js and dialog.js send one.
export const post = (route, body) => ({ method: 'POST', route, body });
export const put = (route, body) => ({ method: 'PUT', route, body });
export const patch = (route, body) => ({ method: 'PATCH', route, body });
export const remove = (route) => ({ method: 'DELETE', route });

/** Anything else that is thrown is the page's own bug, and goes on to the console. */
export function explain(failure) {
  if (failure instanceof Refusal || failure instanceof Silence) {
    return failure.message;
  }
  throw failure;
}

// Requests to the target. Paths are relative, so the page also works below a proxy's prefix.

const TOKEN_KEY = 'nvmeof-token';
const READ_TIMEOUT_MS = 5000;

/** The target answered, and said no. */
export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export const hasToken = () => sessionStorage.getItem(TOKEN_KEY) !== null;
export const setToken = (token) => sessionStorage.setItem(TOKEN_KEY, token);
export const forgetToken = () => sessionStorage.removeItem(TOKEN_KEY);

async function request(path, options) {
  const headers = new Headers(options.headers);
  if (hasToken()) {
    headers.set('Authorization', `Bearer ${sessionStorage.getItem(TOKEN_KEY)}`);
  }
  const response = await fetch(`v1/${path}`, { ...options, headers });
  if (!response.ok) {
    // A proxy's error is not JSON.
    const reply = await response.json().catch(() => ({}));
    throw new Refusal(response.status, reply.error ?? `HTTP status ${response.status}`);
  }
  return response;
}

export async function get(path) {
  const response = await request(path, { signal: AbortSignal.timeout(READ_TIMEOUT_MS) });
  return response.json();
}

export async function getFile(path) {
  const response = await request(path, {});
  return response.blob();
}

export async function send(method, path, body = {}) {
  const headers = { 'Content-Type': 'application/json' };
  const response = await request(path, { method, headers, body: JSON.stringify(body) });
  return response.json();
}

export function explain(failure) {
  return failure instanceof Refusal ? failure.message : 'the target does not answer';
}

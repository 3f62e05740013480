// The form that asks for the token.

import { forgetToken, setToken, token } from './api.js';
import { byId, setText } from './dom.js';
import { announce } from './target.js';

const form = byId('sign-in');
const input = byId('token');
const error = byId('token-error');

let lastAccepted = null;

form.onsubmit = (event) => {
  event.preventDefault();
  setToken(input.value.trim());
  form.reset();
  setText(error, '');
  announce('stale');
};

/** Takes the token that the target has refused, or null. The user may have entered another meanwhile. */
export function showSignIn(refused) {
  if (refused !== null && refused === token()) {
    forgetToken();
    const hasChanged = refused === lastAccepted;
    setText(error, hasChanged ? 'The target has restarted with another token.' : 'The target refused that token.');
    lastAccepted = null;
  }
  if (form.hidden) {
    form.hidden = false;
    input.focus();
  }
}

export function hideSignIn() {
  lastAccepted = token();
  form.hidden = true;
  setText(error, '');
}

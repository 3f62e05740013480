// What every control does around its request.

import { explain } from './api.js';
import { byId } from './dom.js';
import { printable } from './format.js';

/** Fires `change` when the page should read the target again. */
export const changes = new EventTarget();

export function announceChange() {
  changes.dispatchEvent(new Event('change'));
}

/** Runs a control's request, and tells the user if it fails. */
export async function attempt(what, request) {
  byId('refusal').hidden = true;
  try {
    await request();
  } catch (failure) {
    byId('refusal-text').textContent = printable(`Could not ${what}: ${explain(failure)}`);
    byId('refusal').hidden = false;
  }
  announceChange();
}

byId('refusal-dismiss').onclick = () => {
  byId('refusal').hidden = true;
};

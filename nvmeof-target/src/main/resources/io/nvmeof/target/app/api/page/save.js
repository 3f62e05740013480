// Whether the changes are saved, and the button that saves them.

import { Refusal, post } from './api.js';
import { apply, control } from './controls.js';
import { confirm } from './dialog.js';
import { byId, element, setText } from './dom.js';
import { printable } from './format.js';
import { target } from './target.js';

const ROUTE = 'config/save';

/** How the target ends a refusal that it would take back if forced. */
const FORCE_ADVICE = /; save with --force.*/;

const status = element('span', { className: 'status muted' });
const button = control('Save', save, { className: 'primary' });
byId('save').append(status, button);

async function save() {
  try {
    await apply(post(ROUTE));
  } catch (failure) {
    if (!(failure instanceof Refusal && FORCE_ADVICE.test(failure.message))) {
      throw failure;
    }
    const consequences = [`The target ${failure.message.replace(FORCE_ADVICE, '')}.`, 'Saving discards what it holds now.'];
    confirm('Replace the file?', consequences, 'Replace file', post(ROUTE, { force: true }));
  }
}

function describe({ file, unsaved }) {
  if (!file) {
    return unsaved ? 'Changes end with the target: it has no --save-to file' : '';
  }
  return unsaved ? 'Unsaved changes' : 'No unsaved changes';
}

export function showSave() {
  const state = target[ROUTE];
  setText(status, describe(state));
  button.title = state.file ? printable(`Save to ${state.file}`) : '';
  button.hidden = !state.file;
  button.classList.toggle('primary', state.unsaved);
}

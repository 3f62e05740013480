// The one dialog, which asks for a change's values or for a confirmation, and sends the change.

import { explain, send } from './api.js';
import { control, showCancelled } from './controls.js';
import { element, setText } from './dom.js';
import { printable, sentence } from './format.js';
import { announce, events } from './target.js';

const dialog = document.querySelector('dialog');

/** Belongs to the form that is shown. */
let abort = new AbortController();

/** Also cancels a request that is under way. */
export function closeDialog() {
  abort.abort();
  dialog.close();
}

dialog.oncancel = closeDialog;

// A new process uses the same IDs for other things.
events.addEventListener('restart', closeDialog);

/**
 * Shows a form, and sends `change(values)` when the user submits it. A refusal is shown in the form, which stays open.
 * Closing it cancels the request.
 *
 * - `content` has nodes, such as those of fields.js, and strings, which become paragraphs.
 * - `values` is a `FormData`, without the fields that are disabled.
 * - `review(values)` runs at first and after each input. It may adjust the fields, and may return a warning.
 */
export function ask({ title, content, submit, change, review = () => '', isDangerous = false }) {
  closeDialog();
  abort = new AbortController();
  const { signal } = abort;
  const form = element('form', { autocomplete: 'off' });
  const warning = element('p', { className: 'warning', role: 'status' });
  // The dialog may cover the page's own notice.
  const outage = element('p', { className: 'outage' }, 'The target is unreachable. Still trying.');
  const waiting = element('span', { className: 'waiting muted', hidden: true }, 'Waiting for the target…');
  const error = element('p', { className: 'error', role: 'alert' });

  async function sendChange() {
    if (!form.reportValidity()) {
      return;
    }
    setText(error, '');
    waiting.hidden = false;
    try {
      await send(change(new FormData(form)), signal);
      closeDialog();
    } catch (failure) {
      setText(error, sentence(printable(explain(failure))));
      if (signal.aborted) {
        showCancelled();
      }
    }
    waiting.hidden = true;
    announce('stale');
  }

  const cancel = element('button', { type: 'button', onclick: closeDialog }, 'Cancel');
  const proceed = control(submit, sendChange, { type: 'submit', className: isDangerous ? 'danger' : 'primary' });
  const body = content.map((part) => (typeof part === 'string' ? element('p', {}, printable(part)) : part));
  form.append(
    element('h2', { id: 'dialog-title' }, printable(title)),
    element('div', { className: 'content' }, ...body),
    element('footer', {}, warning, outage, error, element('div', { className: 'actions' }, waiting, cancel, proceed)),
  );
  form.oninput = form.onchange = () => setText(warning, printable(review(new FormData(form)) ?? ''));
  form.oninput();

  // So that pressing Enter twice destroys nothing.
  cancel.autofocus = isDangerous;
  dialog.replaceChildren(form);
  dialog.showModal();
}

/** Asks before a change that destroys something or cuts hosts off. The consequences that are empty are left out. */
export function confirm(title, consequences, submit, change) {
  ask({ title, content: consequences.filter(Boolean), submit, change: () => change, isDangerous: true });
}

// The one message at the foot of the window.

import { byId, element } from './dom.js';
import { printable } from './format.js';

const toast = byId('toast');

/** Replaces the message. Its button closes it, and then calls `onClose`. Returns a way to take it back. */
export function showToast(text, { tone = 'bad', label = 'Dismiss', onClose = () => {} } = {}) {
  const message = element('span', {}, printable(text));
  const withdraw = () => {
    toast.hidden ||= toast.contains(message);
  };
  const onclick = () => {
    withdraw();
    onClose();
  };
  toast.replaceChildren(message, element('button', { onclick }, label));
  toast.className = `notice ${tone}`;
  toast.hidden = false;
  return withdraw;
}

// Starting, stopping and downloading a capture.

import { get, getFile, post, remove } from './api.js';
import { apply, cancellable, control } from './controls.js';
import { confirm } from './dialog.js';
import { addActions, byId, element, setText } from './dom.js';
import { plural, printable, size, whole } from './format.js';
import { target } from './target.js';

/** Long enough for the browser to have begun saving. */
const DOWNLOAD_LIFETIME_MS = 60_000;

const card = byId('capture');
const status = element('span', { className: 'status muted' });
// One button for both, which so keeps the keyboard's focus.
const toggleButton = control('Start capture', () => (target.capture.running ? apply(remove('capture')) : start()));
const downloadButton = control('Download', () => cancellable(download));
card.querySelector('h2').after(status);
addActions(card, downloadButton, toggleButton);

async function start() {
  const last = await get('capture');
  if (last.packets > 0) {
    const consequences = [`The last one, of ${plural(last.packets, 'packet')}, can then no longer be downloaded.`];
    confirm('Start a new capture?', consequences, 'Discard and start', post('capture'));
  } else {
    await apply(post('capture'));
  }
}

/** A plain link could not carry the token. */
async function download(signal) {
  const href = URL.createObjectURL(await getFile('capture/file', signal));
  element('a', { href, download: 'nvmeof.pcapng' }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_LIFETIME_MS);
}

function describe({ running, state, packets, bytes, limit, lost, failure }) {
  const content = `${plural(packets, 'packet')}${lost > 0 ? ` (${whole(lost)} missed)` : ''}, ${size(bytes)}`;
  if (running) {
    return `Capturing: ${content} of ${size(limit)}`;
  }
  if (failure) {
    return printable(`The capture failed: ${failure}`);
  }
  const ending = state === 'limit-reached' ? 'Stopped at its limit' : 'Stopped';
  return bytes > 0 ? `${ending}: ${content}` : 'Records every port, for Wireshark.';
}

export function showCapture() {
  setText(status, describe(target.capture));
  setText(toggleButton, target.capture.running ? 'Stop capture' : 'Start capture');
  downloadButton.hidden = !(target.capture.bytes > 0);
}

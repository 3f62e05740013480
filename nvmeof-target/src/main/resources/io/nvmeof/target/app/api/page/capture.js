// Starting, stopping and downloading a capture.

import { getFile, send } from './api.js';
import { attempt } from './changes.js';
import { byId, element, setText } from './dom.js';
import { plural, printable, size, whole } from './format.js';

/** Long enough for the browser to have begun saving. */
const DOWNLOAD_LIFETIME_MS = 60_000;

/** A plain link could not carry the token. */
async function download() {
  const href = URL.createObjectURL(await getFile('capture/file'));
  element('a', { href, download: 'nvmeof.pcapng' }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_LIFETIME_MS);
}

byId('capture-start').onclick = () => attempt('start a capture', () => send('POST', 'capture'));
byId('capture-stop').onclick = () => attempt('stop the capture', () => send('DELETE', 'capture'));
byId('capture-download').onclick = () => attempt('download the capture', download);

function describe({ running, state, packets, bytes, limit, lost, failure }) {
  const content = `${plural(packets, 'packet')}${lost > 0 ? ` (${whole(lost)} missed)` : ''}, ${size(bytes)}`;
  if (running) {
    return `Capturing: ${content} of ${size(limit)}`;
  }
  if (failure) {
    return printable(`The capture failed: ${failure}`);
  }
  return bytes > 0 ? `Capture ${state}: ${content}` : '';
}

export function showCapture(capture) {
  setText(byId('capture-status'), describe(capture));
  byId('capture-start').hidden = capture.running;
  byId('capture-stop').hidden = !capture.running;
  byId('capture-download').disabled = !(capture.bytes > 0);
}

// Reads the target once a second, and hands each part of the page what it shows.

import { Refusal, explain, forgetToken, get, hasToken, setToken } from './api.js';
import { showCapture } from './capture.js';
import { changes } from './changes.js';
import { byId, setText } from './dom.js';
import { suggestNames } from './fault-form.js';
import { showFaults } from './faults.js';
import { plural, printable } from './format.js';
import { showInventory } from './inventory.js';
import { showPaths } from './paths.js';
import { showTraffic } from './traffic.js';

const INTERVAL_MS = 1000;
const UNAUTHORIZED = 401;
const LIVE_PATHS = ['statistics', 'controllers', 'ports', 'faults', 'capture'];

/** These lists can be long, and seldom change. */
const SLOW_PATHS = ['subsystems', 'namespaces'];
const SLOW_INTERVAL_MS = 5000;

const main = document.querySelector('main');

/** The latest reply for each path. */
const target = {};
let iopsByNamespace = new Map();
let slowDueMs = 0;
let sampleDueMs = 0;
let changed = false;
let wake = () => {};

async function read() {
  const isSlowDue = performance.now() >= slowDueMs;
  const paths = isSlowDue ? [...LIVE_PATHS, ...SLOW_PATHS] : LIVE_PATHS;
  const replies = await Promise.all(paths.map((path) => get(path)));
  paths.forEach((path, index) => {
    target[path] = replies[index];
  });
  if (isSlowDue) {
    slowDueMs = performance.now() + SLOW_INTERVAL_MS;
  }
}

function showState(text, tone) {
  setText(byId('state'), text);
  byId('state').className = `pill ${tone}`;
  document.title = `${text} · nvmeof ${location.host}`;
}

function showTarget() {
  main.hidden = byId('capture').hidden = false;
  main.classList.remove('stale');
  byId('unreachable').hidden = true;
  // A reading that a control asked for may follow the last too closely to give a rate.
  if (performance.now() >= sampleDueMs) {
    sampleDueMs = performance.now() + INTERVAL_MS / 2;
    iopsByNamespace = showTraffic(target.statistics);
  }
  showInventory(target, iopsByNamespace);
  showPaths(target);
  showCapture(target.capture);
  suggestNames(target);
  const activeFaults = showFaults(target.faults);
  if (activeFaults > 0) {
    showState(`${plural(activeFaults, 'fault')} active`, 'warn');
  } else {
    showState('Live', 'good');
  }
}

function showUnreachable(failure) {
  showState('Unreachable', 'bad');
  showTraffic(null);
  slowDueMs = 0;
  main.classList.add('stale');
  const notice = `Cannot read the target: ${explain(failure)}. What is shown is out of date. Still trying.`;
  setText(byId('unreachable'), printable(notice));
  byId('unreachable').hidden = false;
}

async function askForToken() {
  const form = byId('sign-in');
  showState('Token needed', '');
  byId('token-error').hidden = !hasToken();
  forgetToken();
  byId('fault-dialog').close();
  main.hidden = byId('capture').hidden = byId('unreachable').hidden = true;
  form.hidden = false;
  byId('token').focus();
  await new Promise((resolve) => {
    form.onsubmit = (event) => {
      event.preventDefault();
      resolve();
    };
  });
  setToken(byId('token').value.trim());
  form.reset();
  form.hidden = true;
}

/** Ends early once a control has changed something. */
function pause() {
  return new Promise((resolve) => {
    wake = resolve;
    setTimeout(resolve, changed ? 0 : INTERVAL_MS);
  });
}

changes.addEventListener('change', () => {
  changed = true;
  wake();
});

for (;;) {
  changed = false;
  const failure = await read().catch((thrown) => thrown);
  if (failure instanceof Refusal && failure.status === UNAUTHORIZED) {
    await askForToken();
    continue;
  }
  if (failure) {
    showUnreachable(failure);
  } else {
    showTarget();
  }
  await pause();
}

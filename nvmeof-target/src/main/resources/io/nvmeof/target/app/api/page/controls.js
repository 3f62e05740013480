// Every button that reaches the target is made here, so that the same slips are harmless on all of them:
// - A double click or a held key presses once, whatever has come under the pointer or the focus meanwhile.
// - A button does nothing while its last press is under way, or while the target is unreachable.
// - A request that hangs can be cancelled, and the target drops it unless it has begun.
// A control that destroys something also asks first, with dialog.js. No control holds a value outside a dialog, so the
// page shows only what the target has said.

import { explain, send } from './api.js';
import { element } from './dom.js';
import { printable } from './format.js';
import { announce } from './target.js';
import { showToast } from './toast.js';

/** A request that takes longer than this is shown as waiting. */
const PATIENCE_MS = 700;

const busy = new WeakSet();
let isReachable = true;
let withdrawOutcome = () => {};

function swallowIf(isSlip) {
  return (event) => {
    if (isSlip(event)) {
      event.preventDefault();
      event.stopImmediatePropagation();
    }
  };
}

const isSecondClick = ({ detail, target }) => detail > 1 && target.closest('button:not(.repeats), summary');
const isHeldKey = ({ repeat, key, target }) => repeat && key === 'Enter' && !target.matches('textarea, .repeats');
addEventListener('click', swallowIf(isSecondClick), { capture: true });
addEventListener('keydown', swallowIf(isHeldKey), { capture: true });

/** Unlike `disabled`, this leaves the keyboard's focus where it is. */
function showAvailability(button) {
  button.ariaDisabled = String(!isReachable || busy.has(button));
}

export function setReachable(reachable) {
  if (reachable !== isReachable) {
    isReachable = reachable;
    document.querySelectorAll('button.control').forEach(showAvailability);
  }
}

/** A button that runs `act`, and reports what that throws. */
export function control(label, act, properties = {}) {
  const button = element('button', { type: 'button', ...properties }, label);
  button.classList.add('control');
  button.onclick = async (event) => {
    event.preventDefault();
    if (button.ariaDisabled === 'true') {
      return;
    }
    withdrawOutcome();
    busy.add(button);
    showAvailability(button);
    try {
      await act();
    } catch (failure) {
      withdrawOutcome = showToast(`${button.textContent.replace('…', '')} failed: ${explain(failure)}.`);
    } finally {
      busy.delete(button);
      showAvailability(button);
    }
  };
  showAvailability(button);
  return button;
}

/**
 * A table's cell with controls for its row. `actions` maps each label to `act(item)` for the row's latest item, and
 * perhaps `suits(item)`, which may hide the control. `nameOf` tells a screen reader which row that is.
 */
export function rowControls(nameOf, actions) {
  return () => {
    let latest;
    const buttons = Object.entries(actions).map(([label, { act }]) => control(label, () => act(latest)));
    const update = (item) => {
      latest = item;
      for (const button of buttons) {
        button.ariaLabel = `${button.textContent} ${printable(nameOf(item))}`;
        button.hidden = actions[button.textContent].suits?.(item) === false;
      }
    };
    return { node: element('span', { className: 'actions' }, ...buttons), update };
  };
}

/** Stays until the next control is pressed. */
export function showCancelled() {
  withdrawOutcome = showToast('Cancelled. Only if the target had already begun does it finish.', { tone: 'calm' });
}

/** Runs `work(signal)`, and offers to cancel it if it takes long. */
export async function cancellable(work) {
  const abort = new AbortController();
  let withdraw = () => {};
  const timer = setTimeout(() => {
    withdraw = showToast('Waiting for the target…', { tone: 'calm', label: 'Cancel', onClose: () => abort.abort() });
  }, PATIENCE_MS);
  try {
    await work(abort.signal);
  } catch (failure) {
    if (!abort.signal.aborted) {
      throw failure;
    }
    showCancelled();
  } finally {
    clearTimeout(timer);
    withdraw();
    announce('stale');
  }
}

/** Sends a change that destroys nothing, and so needs no dialog. */
export const apply = (change) => cancellable((signal) => send(change, signal));

// The dialog that adds a fault. The target says which actions there are and which keys each takes, and checks the values.

import { explain, get, send } from './api.js';
import { announceChange, attempt } from './changes.js';
import { byId, element } from './dom.js';
import { printable } from './format.js';

const FIRST_ACTION = 'status';
const MAX_SUGGESTIONS = 200;

/** How to ask for each key. One that is missing here gets a plain field in the first group. */
const FIELDS = {
  'status': { hint: 'internal-error', choices: ['unrecovered-read-error', 'write-fault', 'namespace-not-ready'] },
  'do-not-retry': { isFlag: true },
  'delay': { hint: '20ms' },
  'tear': { isFlag: true },
  'host': { group: 'Only for', isName: true, choicesFrom: ({ controllers }) => controllers.map(({ host }) => host) },
  'address': { group: 'Only for', choicesFrom: ({ controllers }) => controllers.map(({ address }) => address) },
  'port': { group: 'Only for', choicesFrom: ({ ports }) => ports.map(({ id }) => id) },
  'subsystem': { group: 'Only for', isName: true, choicesFrom: ({ subsystems }) => subsystems.map(({ nqn }) => nqn) },
  'namespace': { group: 'Only for', hint: '1' },
  'queue': { group: 'Only for', hint: 'admin', choices: ['admin', 'io', 'any'] },
  'opcode': { group: 'Only for', hint: 'read', choices: ['read', 'write', 'flush', 'identify'] },
  'blocks': { group: 'Only for', hint: '100-107' },
  'packet': { group: 'Only for', choices: ['send', 'write', 'read-request', 'read-response', 'ack', 'nak', 'cnp', 'cm'] },
  'direction': { group: 'Only for', choices: ['in', 'out'] },
  'nth': { group: 'When', hint: '3' },
  'probability': { group: 'When', hint: '0.01' },
  'seed': { group: 'When' },
  'count': { group: 'When', hint: '1' },
  'after': { group: 'When', hint: '5s' },
  'duration': { group: 'When', hint: '30s' },
};

const dialog = byId('fault-dialog');
const form = byId('fault-form');
const actionMenu = byId('fault-action');

let actions = [];
let target = null;

/** Takes the latest replies, whose names the fields offer. */
export function suggestNames(latest) {
  target = latest;
}

async function open() {
  actions = await get('fault-actions');
  const chosen = actionMenu.value || FIRST_ACTION;
  const layers = [...Map.groupBy(actions, ({ layer }) => layer)].map(([label, members]) => {
    return element('optgroup', { label }, ...members.map(({ action }) => new Option(action)));
  });
  actionMenu.replaceChildren(...layers);
  actionMenu.value = chosen;
  showFields({});
  dialog.showModal();
}

function showFields(values) {
  const chosen = actions.find(({ action }) => action === actionMenu.value);
  byId('fault-summary').textContent = chosen.summary;
  byId('fault-warning').hidden = !chosen['alters-data'];
  byId('fault-error').textContent = '';
  const groups = [...Map.groupBy(chosen.keys, (key) => FIELDS[key]?.group ?? 'Effect')].map(([title, keys]) => {
    return element('fieldset', {}, element('legend', {}, title), ...keys.map((key) => field(key, values[key] ?? '')));
  });
  byId('fault-fields').replaceChildren(...groups);
}

function field(name, value) {
  const { isFlag, hint, choices, choicesFrom } = FIELDS[name] ?? {};
  if (isFlag) {
    const yes = new Option('yes', 'true', false, value !== '');
    return element('label', {}, name, element('select', { name }, new Option('no', ''), yes));
  }
  const offered = [...new Set(choices ?? choicesFrom?.(target))].slice(0, MAX_SUGGESTIONS);
  const list = element('datalist', { id: `choices-${name}` }, ...offered.map((choice) => new Option('', choice)));
  const input = element('input', { name, value, placeholder: hint ? `e.g. ${hint}` : '', spellcheck: false });
  input.setAttribute('list', list.id);
  return element('label', {}, name, input, list);
}

/** What has been filled in. A name may begin or end with a space. */
function filledIn() {
  const values = [...new FormData(form)].map(([key, text]) => [key, FIELDS[key]?.isName ? text : text.trim()]);
  return Object.fromEntries(values.filter(([, text]) => text !== ''));
}

async function submit(event) {
  event.preventDefault();
  byId('fault-add').disabled = true;
  try {
    await send('POST', 'faults', { action: actionMenu.value, ...filledIn() });
    dialog.close();
    announceChange();
  } catch (failure) {
    byId('fault-error').textContent = printable(explain(failure));
  }
  byId('fault-add').disabled = false;
}

byId('fault-open').onclick = () => attempt('list the actions', open);
byId('fault-cancel').onclick = () => dialog.close();
actionMenu.onchange = () => showFields(filledIn());
form.onsubmit = submit;

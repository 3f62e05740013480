// The fault rules and their hits.

import { send } from './api.js';
import { attempt } from './changes.js';
import { byId, element, setText } from './dom.js';
import { whole } from './format.js';
import { Table } from './table.js';

/** The actions that wait for a word from the user. */
const TRIGGERS = new Map([
  ['hold', { label: 'Release', path: 'release' }],
  ['power-loss', { label: 'Cut power', path: 'cut-power' }],
]);

const table = new Table(byId('faults'), {
  emptyText: 'No fault is set.',
  // A target that has restarted uses the same IDs for other rules.
  keyOf: (fault) => `${fault.id} ${fault.action}`,
  columns: [
    { title: 'ID', text: (fault) => fault.id },
    { title: 'State', control: statePill },
    { title: 'Rule', className: 'prose', text: (fault) => fault.summary },
    { title: 'Hits', className: 'right', text: (fault) => whole(fault.hits) },
    { title: 'Held', className: 'right', text: (fault) => whole(fault.held) },
    { title: '', className: 'right', control: buttons },
  ],
});

const isFelt = (fault) => fault.state === 'active' || fault.state === 'holding';

function statePill() {
  const node = element('span', { className: 'pill' });
  const update = (fault) => {
    setText(node, fault.state);
    node.classList.toggle('warn', isFelt(fault));
  };
  return { node, update };
}

function buttons({ id, action }) {
  const node = element('span');
  if (TRIGGERS.has(action)) {
    const { label, path } = TRIGGERS.get(action);
    const onclick = () => attempt(label.toLowerCase(), () => send('POST', `faults/${id}/${path}`));
    node.append(element('button', { className: path, onclick }, label));
  }
  const onclick = () => attempt(`remove fault ${id}`, () => send('DELETE', `faults/${id}`));
  node.append(element('button', { className: 'remove', onclick }, 'Remove'));
  return { node, update() {} };
}

byId('fault-clear').onclick = () => attempt('remove the faults', () => send('DELETE', 'faults'));

/** Returns how many are active or holding. Those come first, so that no later page hides one behind spent rules. */
export function showFaults(faults) {
  const active = faults.filter(isFelt);
  table.show([...active, ...faults.filter((fault) => !isFelt(fault))]);
  byId('faults').classList.toggle('active', active.length > 0);
  byId('fault-clear').hidden = faults.length === 0;
  return active.length;
}

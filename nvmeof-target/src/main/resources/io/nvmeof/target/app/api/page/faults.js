// The fault rules and their hits.

import { post, remove } from './api.js';
import { apply, control, rowControls } from './controls.js';
import { confirm } from './dialog.js';
import { addActions, byId, pillOf } from './dom.js';
import { addFault } from './fault-form.js';
import { plural, whole } from './format.js';
import { Table } from './table.js';
import { target } from './target.js';

export const isFelt = (fault) => fault.state === 'active' || fault.state === 'holding';

const nameOf = (fault) => `fault ${fault.id}`;
const isOngoing = (action) => (fault) => fault.action === action && fault.state !== 'ended';
const ACTIONS = {
  'Release': { act: (fault) => apply(post(`faults/${fault.id}/release`)), suits: isOngoing('hold') },
  'Cut power…': { act: cutPower, suits: isOngoing('power-loss') },
  'Remove…': { act: removeFault },
};

const card = byId('faults');
const table = new Table(card, {
  emptyText: 'No fault is set.',
  keyOf: (fault) => fault.id,
  columns: [
    { title: 'ID', text: (fault) => fault.id },
    { title: 'State', control: pillOf((fault) => [fault.state, isFelt(fault) ? 'warn' : '']) },
    { title: 'Rule', className: 'prose', text: (fault) => fault.summary },
    { title: 'Hits', className: 'right', text: (fault) => whole(fault.hits) },
    { title: 'Held', className: 'right', text: (fault) => whole(fault.held) },
    { title: '', control: rowControls(nameOf, ACTIONS) },
  ],
});

const clearButton = control('Remove all…', () => {
  confirm('Remove every fault?', [`The target has ${plural(target.faults.length, 'rule')}.`], 'Remove all', remove('faults'));
});
addActions(card, clearButton, control('Add fault…', addFault));

function removeFault(fault) {
  confirm(`Remove ${nameOf(fault)}?`, [fault.summary], 'Remove fault', remove(`faults/${fault.id}`));
}

function cutPower(fault) {
  const consequences = [fault.summary, 'Hosts are dropped, and writes that they have not flushed are lost for good.'];
  confirm('Cut the power?', consequences, 'Cut power', post(`faults/${fault.id}/cut-power`));
}

/** Those that are felt come first, so that no later page hides one behind spent rules. */
export function showFaults() {
  const felt = target.faults.filter(isFelt);
  table.show([...felt, ...target.faults.filter((fault) => !isFelt(fault))]);
  card.classList.toggle('active', felt.length > 0);
  clearButton.hidden = target.faults.length === 0;
}

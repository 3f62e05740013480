// The ANA state of each group on each port.

import { send } from './api.js';
import { attempt } from './changes.js';
import { byId, element } from './dom.js';
import { Table } from './table.js';

const OPTIMIZED = 'optimized';
const STATES = [OPTIMIZED, 'non-optimized', 'inaccessible', 'persistent-loss', 'change'];
const DEFAULT_GROUP = 1;

const table = new Table(byId('paths'), {
  emptyText: 'The target has no port.',
  keyOf: ({ port, group }) => `${port.id} ${group}`,
  columns: [
    { title: 'Port', text: ({ port }) => port.id },
    { title: 'Address', className: 'name', text: ({ port }) => port.listen },
    { title: 'Group', className: 'right', text: ({ group }) => group },
    { title: 'ANA state', className: 'right', control: stateMenu },
  ],
});

function stateMenu({ port, group }) {
  const options = STATES.map((state) => new Option(state));
  const node = element('select', { ariaLabel: `ANA state of group ${group} on port ${port.id}` }, ...options);
  let shown = null;
  node.onchange = () => {
    attempt('change the ANA state', async () => {
      try {
        await send('PUT', `ports/${port.id}/ana/${group}`, { state: node.value });
      } finally {
        shown = null;
      }
    });
  };
  // Setting the value at every reading would undo the choice in an open menu.
  const update = (path) => {
    const state = path.port.ana[group] ?? OPTIMIZED;
    if (state !== shown) {
      shown = state;
      node.value = state;
      node.classList.toggle('warn', state !== OPTIMIZED);
    }
  };
  return { node, update };
}

/** Lists the groups that have a namespace, and on each port any other that is not optimized. */
export function showPaths({ ports, namespaces }) {
  const used = new Set(namespaces.length > 0 ? namespaces.map((namespace) => namespace['ana-group']) : [DEFAULT_GROUP]);
  table.show(
    ports.flatMap((port) => {
      const groups = new Set([...used, ...Object.keys(port.ana).map(Number)]);
      return [...groups].sort((a, b) => a - b).map((group) => ({ port, group }));
    }),
  );
}

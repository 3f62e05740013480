// What the target serves, and to whom.

import { byId } from './dom.js';
import { plural, rate, size, whole } from './format.js';
import { namespaceKey } from './rates.js';
import { Table } from './table.js';

const hostTable = new Table(byId('hosts'), {
  emptyText: 'No host is connected.',
  keyOf: (controller) => `${controller.id} ${controller.subsystem}`,
  columns: [
    { title: 'Host', className: 'name', text: (controller) => controller.host },
    { title: 'Subsystem', className: 'name', text: (controller) => controller.subsystem },
    { title: 'From', text: (controller) => `${controller.transport} ${controller.address}` },
    { title: 'Port', className: 'right', text: (controller) => controller.port },
    { title: 'Queues', className: 'right', text: (controller) => controller['io-queues'] },
  ],
});

const namespaceTable = new Table(byId('namespaces'), {
  emptyText: 'There is no namespace.',
  keyOf: namespaceKey,
  columns: [
    { title: 'Subsystem', className: 'name', text: (namespace) => namespace.subsystem },
    { title: 'ID', className: 'right', text: (namespace) => namespace.nsid },
    { title: 'Storage', className: 'name', text: storageOf },
    { title: 'Size', className: 'right', text: (namespace) => size(namespace.size) },
    { title: 'Block', className: 'right', text: (namespace) => namespace['block-size'] },
    { title: 'Group', className: 'right', text: (namespace) => namespace['ana-group'] },
    { title: 'IOPS', className: 'right', text: (namespace) => rate(namespace.iops) },
  ],
});

const subsystemTable = new Table(byId('subsystems'), {
  emptyText: 'There is no subsystem.',
  keyOf: (subsystem) => subsystem.nqn,
  columns: [
    { title: 'Name', className: 'name', text: (subsystem) => subsystem.nqn },
    { title: 'Open to', text: accessOf },
    { title: 'Namespaces', className: 'right', text: (subsystem) => whole(subsystem.namespaces.length) },
  ],
});

function storageOf(namespace) {
  return (namespace.path ?? 'memory') + (namespace['read-only'] ? ' (read-only)' : '');
}

function accessOf(subsystem) {
  if (!('allow-any-host' in subsystem)) {
    return 'any host on loopback';
  }
  return subsystem['allow-any-host'] ? 'any host' : plural(subsystem['allowed-hosts'].length, 'host');
}

export function showInventory({ controllers, namespaces, subsystems }, iopsByNamespace) {
  hostTable.show(controllers);
  subsystemTable.show(subsystems);
  namespaceTable.show(
    namespaces.map((namespace) => ({ ...namespace, iops: iopsByNamespace.get(namespaceKey(namespace)) ?? 0 })),
  );
}

// The namespaces of all subsystems: adding, growing and removing them.

import { get, patch, path, post, remove } from './api.js';
import { control, rowControls } from './controls.js';
import { ask, confirm } from './dialog.js';
import { addActions, byId } from './dom.js';
import { filledIn, flagField, group, menuField, radioField, showGroup, textField } from './fields.js';
import { plural, rate, size } from './format.js';
import { namespaceKey } from './rates.js';
import { Table } from './table.js';
import { hostsOf, target } from './target.js';
import { iopsOf } from './traffic.js';

const SIZE_HINT = 'Such as 512M or 1.5T.';

const nameOf = (disk) => `disk ${disk.nsid} of ${disk.subsystem}`;
const routeOf = (disk) => path`subsystems/${disk.subsystem}/namespaces/${disk.nsid}`;
const storageOf = (disk) => (disk.path ?? 'memory') + (disk['read-only'] ? ' (read-only)' : '');
const offers = (label, disk) => label !== 'Grow…' || !disk['read-only'];

const card = byId('disks');
const table = new Table(card, {
  emptyText: 'There is no disk.',
  keyOf: namespaceKey,
  columns: [
    { title: 'Subsystem', className: 'name', text: (disk) => disk.subsystem },
    { title: 'Namespace', className: 'right', text: (disk) => disk.nsid },
    { title: 'Storage', className: 'name', text: storageOf },
    { title: 'Size', className: 'right', text: (disk) => size(disk.size) },
    { title: 'Block', className: 'right', text: (disk) => disk['block-size'] },
    { title: 'ANA group', className: 'right', text: (disk) => disk['ana-group'] },
    { title: 'IOPS', className: 'right', text: (disk) => rate(iopsOf(disk)) },
    { title: '', control: rowControls(nameOf, { 'Grow…': grow, 'Remove…': removeDisk }, offers) },
  ],
});

const addButton = control('Add disk…', addDisk);
addActions(card, addButton);

/** Each kind of storage has a label, its own fields, and the keys that those make. */
function storageKinds(dataFolder) {
  const memory = {
    label: 'Memory, which is lost when the target stops',
    fields: [textField('size', 'Size', { required: true, value: '256M', hint: SIZE_HINT })],
    keys: (values) => ({ backend: 'memory', ...filledIn(values, ['size']) }),
  };
  const image = {
    label: `An image in ${dataFolder}`,
    fields: [
      textField('path', 'File name', { required: true, placeholder: 'disk.img' }),
      textField('size', 'Size', { hint: `${SIZE_HINT} Leave it empty for an image that exists.` }),
      flagField('read-only', 'Read-only'),
    ],
    keys: (values) => filledIn(values, ['path', 'size', 'read-only']),
  };
  return dataFolder ? { image, memory } : { memory };
}

export async function addDisk() {
  const dataFolder = (await get('config')).api['data-folder'];
  const kinds = storageKinds(dataFolder);
  const names = Object.keys(kinds);
  const groups = names.map((name) => group('', 'columns', kinds[name].fields));
  ask({
    title: 'Add a disk',
    content: [
      menuField('subsystem', 'Subsystem', target.subsystems.map(({ nqn }) => nqn)),
      radioField('storage', 'Storage', names.map((name) => [name, kinds[name].label]), names[0]),
      ...(dataFolder ? [] : ['To add images, start the target with --data-folder FOLDER.']),
      ...groups,
      group('', 'columns', [
        menuField('block-size', 'Block size', [['', 'automatic'], '512', '4096']),
        textField('ana-group', 'ANA group', { placeholder: '1', inputMode: 'numeric' }),
      ]),
    ],
    review: (values) => groups.forEach((set, index) => showGroup(set, names[index] === values.get('storage'))),
    submit: 'Add disk',
    change: (values) => post(path`subsystems/${values.get('subsystem')}/namespaces`, {
      ...kinds[values.get('storage')].keys(values),
      ...filledIn(values, ['block-size', 'ana-group']),
    }),
  });
}

function grow(disk) {
  ask({
    title: `Grow ${nameOf(disk)}`,
    content: [
      `It has ${size(disk.size)}. Connected hosts see the new size at once. A disk cannot shrink again.`,
      textField('size', 'New size', { required: true, hint: SIZE_HINT }),
    ],
    submit: 'Grow disk',
    change: (values) => patch(routeOf(disk), filledIn(values, ['size'])),
  });
}

function removeDisk(disk) {
  const hosts = hostsOf(target.controllers.filter(({ subsystem }) => subsystem === disk.subsystem));
  const consequences = [
    disk.path ? `Its image ${disk.path} stays.` : 'It is in memory, so its data is lost.',
    hosts.length > 0 && `${plural(hosts.length, 'connected host')} will lose it at once.`,
  ];
  confirm(`Remove ${nameOf(disk)}?`, consequences, 'Remove disk', remove(routeOf(disk)));
}

export function showDisks() {
  table.show(target.namespaces);
  addButton.hidden = target.subsystems.length === 0;
}

// The dialogs that change the live fabric.

import { patch, path, post, put, remove } from './api.js';
import { ask, confirm } from './dialog.js';
import { group, menuField, radioField, showGroup, textField } from './fields.js';
import { target } from './target.js';

const AFRESH = 'The network starts afresh, with empty queues and counts of zero. Real connections carry on.';
const RECONNECTS = 'A real host that gets no answer for about 4 s has to reconnect.';
const VALUE_HINT = 'As in the scenario\'s file, such as 256KiB, 1/8, 5% or on.';
const ANOTHER_KEY = '';
const USUAL_KEYS = [
  ['switch.pfc.xoff', 'the queue that pauses a sender'],
  ['switch.pfc.xon', 'the queue that resumes it'],
  ['switch.pfc.alpha', 'pause at a share of the free buffer'],
  ['switch.ecn.kmin', 'the queue at which marks begin'],
  ['switch.ecn.kmax', 'the queue at which all is marked'],
  ['switch.ecn.pmax', 'the share marked just below kmax'],
  ['switch.buffer', 'shared by all ports'],
  ['switch.pfc', 'on or off'],
  ['switch.ecn', 'on or off'],
  ['nic.dcqcn', 'on or off'],
];

const valueField = (value) => textField('value', 'Value', { required: true, value, hint: VALUE_HINT });
const setting = (key, values) => put(path`fabric/settings/${key}`, { value: values.get('value').trim() });

export function switchVariant() {
  const { variant, variants } = target.fabric;
  ask({
    title: 'Switch variant',
    content: [radioField('variant', 'Variant', variants, variant), AFRESH],
    submit: 'Switch',
    change: (values) => patch('fabric', { variant: values.get('variant') }),
  });
}

export function addSetting() {
  const keys = [...USUAL_KEYS.map(([key, meaning]) => [key, `${key}: ${meaning}`]), [ANOTHER_KEY, 'Another key']];
  const hint = 'Any key of a variant, such as link.rate or workloads.NAME.depth.';
  const another = group('', '', [textField('key', 'Key', { required: true, pattern: '.*\\w.*', hint })]);
  ask({
    title: 'Change a setting',
    content: [menuField('usual', 'Setting', keys), another, valueField(''), AFRESH],
    review: (values) => showGroup(another, values.get('usual') === ANOTHER_KEY),
    submit: 'Apply',
    change: (values) => setting(values.get('usual') || values.get('key').trim(), values),
  });
}

export function changeSetting({ key, value }) {
  const change = (values) => setting(key, values);
  ask({ title: `Change ${key}`, content: [valueField(value), AFRESH], submit: 'Apply', change });
}

export function unsetSetting({ key }) {
  confirm(`Unset ${key}?`, ['The scenario\'s own value holds again.', AFRESH], 'Unset', remove(path`fabric/settings/${key}`));
}

export function takeDown({ from, to }) {
  const consequences = ['Both directions lose every frame until you bring it up.', RECONNECTS];
  confirm(`Take down ${from} – ${to}?`, consequences, 'Take down', post(path`fabric/links/${from}/${to}/down`));
}

export function startStorm() {
  const adapters = target.fabric.nodes.filter((node) => node.kind !== 'switch');
  const options = adapters.map(({ name, real }) => [name, real ? `${name} (real)` : name]);
  ask({
    title: 'Start a pause storm',
    content: [menuField('adapter', 'From', options), `It pauses its switch until you end the storm. ${RECONNECTS}`],
    isDangerous: true,
    submit: 'Start storm',
    change: (values) => post(path`fabric/adapters/${values.get('adapter')}/storm`),
  });
}

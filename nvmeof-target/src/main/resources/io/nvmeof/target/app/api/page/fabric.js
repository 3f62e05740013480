// The live fabric, if the target has one: its drawing, links, workloads, settings and pause storms.

import { path, post } from './api.js';
import { apply, control, rowControls } from './controls.js';
import { addActions, byId, pillOf, setText } from './dom.js';
import { addSetting, changeSetting, startStorm, switchVariant, takeDown, unsetSetting } from './fabric-forms.js';
import { drawMap } from './fabric-map.js';
import { fabricRates, linkKey } from './fabric-rates.js';
import { bitRate, percent, printable, shortSize, whole } from './format.js';
import { Table } from './table.js';
import { events, target } from './target.js';

/** As in the target's log. */
const LOSS_TO_WARN_OF = 0.1;

/** So that the notice can be read, and does not keep moving the controls below it. */
const NOTICE_MS = 10_000;

const nameOf = ({ name }) => name;
const linkName = ({ from, to }) => `${from} → ${to}`;
const setRunning = (verb) => (workload) => apply(post(path`fabric/workloads/${workload.name}/${verb}`));
const bringUp = ({ from, to }) => apply(post(path`fabric/links/${from}/${to}/up`));
const endStorm = ({ name }) => apply(post(path`fabric/adapters/${name}/calm`));

const LINK_ACTIONS = {
  'Take down…': { act: takeDown, suits: (link) => link.up },
  'Bring up': { act: bringUp, suits: (link) => !link.up },
};
const WORKLOAD_ACTIONS = {
  Stop: { act: setRunning('stop'), suits: (workload) => workload.running },
  Start: { act: setRunning('start'), suits: (workload) => !workload.running || workload.failed },
};
const SETTING_ACTIONS = { 'Change…': { act: changeSetting }, 'Unset…': { act: unsetSetting } };

const linkTable = new Table(byId('fabric-links'), {
  emptyText: '',
  isCounted: false,
  keyOf: linkKey,
  columns: [
    { title: 'Direction', className: 'name', text: linkName },
    { title: 'Load', className: 'right', text: (link) => (link.up ? `${percent(link.load)} of ${bitRate(link.rate)}` : 'down') },
    { title: 'Queue', className: 'right', text: (link) => shortSize(link['queue-bytes']) },
    { title: 'Paused', className: 'right', text: (link) => percent(link.paused) },
    { title: 'Marks', className: 'right', text: (link) => whole(link.marks) },
    { title: 'Drops', className: 'right', text: (link) => whole(link.drops) },
    { title: '', control: rowControls(linkName, LINK_ACTIONS) },
  ],
});
const workloadTable = new Table(byId('fabric-workloads'), {
  emptyText: 'The scenario has no traffic between simulated nodes.',
  keyOf: nameOf,
  columns: [
    { title: 'Name', className: 'wraps', text: nameOf },
    { title: 'State', control: pillOf(stateOf) },
    { title: 'Rate in the model', className: 'right', text: (workload) => bitRate(workload.bitsPerSecond) },
    { title: '', control: rowControls(nameOf, WORKLOAD_ACTIONS) },
  ],
});
const settingTable = new Table(byId('fabric-settings'), {
  emptyText: 'All are as in the scenario.',
  keyOf: ({ key }) => key,
  columns: [
    { title: 'Key', className: 'wraps', text: ({ key }) => key },
    { title: 'Value', className: 'wraps', text: ({ value }) => value },
    { title: '', control: rowControls(({ key }) => key, SETTING_ACTIONS) },
  ],
});
const stormTable = new Table(byId('fabric-storms'), {
  emptyText: 'No adapter sends one.',
  keyOf: nameOf,
  columns: [
    { title: 'From', className: 'wraps', text: nameOf },
    { title: '', control: rowControls(nameOf, { 'End storm': { act: endStorm } }) },
  ],
});

const variantButton = control('Switch variant…', switchVariant);
addActions(byId('fabric-map'), variantButton);
addActions(byId('fabric-settings'), control('Change a setting…', addSetting));
addActions(byId('fabric-storms'), control('Start a storm…', startStorm));

let shown = null;
let rates = null;
let noticeUntilMs = 0;

events.addEventListener('restart', () => {
  shown = null;
  noticeUntilMs = 0;
});

function stateOf({ running, failed }) {
  if (!running) {
    return ['stopped', ''];
  }
  return failed ? ['failed', 'bad'] : ['running', 'good'];
}

function showLag(fabric, lostShare) {
  if (lostShare >= LOSS_TO_WARN_OF) {
    noticeUntilMs = performance.now() + NOTICE_MS;
    setText(byId('fabric-lag'), `The model falls behind the clock, and ran at ${percent(1 - lostShare)} of its rates.`
      + ` Stop a workload, or raise live.time-scale from ${fabric['time-scale']} in the scenario.`);
  }
  byId('fabric-lag').hidden = performance.now() >= noticeUntilMs;
}

function describe(fabric, drawnNodes) {
  const scale = fabric['time-scale'];
  const held = fabric.nodes.filter((node) => node.real).map((node) => node['queue-bytes']);
  return [
    `${fabric.title}${scale > 1 ? `, ${whole(scale)} times slower than written` : ''}.`,
    rates.standsStill ? 'The model runs only while the target has a RoCEv2 port.' : '',
    `The real ends' adapters hold ${shortSize(held.reduce((sum, bytes) => sum + bytes, 0))}.`,
    drawnNodes < fabric.nodes.length ? `The busiest ${drawnNodes} of ${whole(fabric.nodes.length)} nodes are drawn.` : '',
  ].join(' ');
}

/** The table begins with those that are drawn. */
function showLinks() {
  const { nodeCount, links } = drawMap(byId('fabric-drawing'), shown.nodes, rates.links);
  setText(byId('fabric-summary'), printable(describe(shown, nodeCount)));
  linkTable.show([...links, ...rates.links.filter((link) => !links.has(link))]);
}

// The first drawing may bring a scroll bar, which no event of the window reports.
let drawnWidth = 0;
new ResizeObserver(([{ contentRect }]) => {
  if (contentRect.width !== drawnWidth) {
    drawnWidth = contentRect.width;
    requestAnimationFrame(() => shown && showLinks());
  }
}).observe(byId('fabric-drawing'));

export function showFabric() {
  const { fabric } = target;
  byId('fabric').hidden = fabric === null;
  if (fabric === null || fabric === shown) {
    return;
  }
  rates = fabricRates(shown, fabric);
  shown = fabric;
  showLinks();
  setText(byId('fabric-variant'), printable(fabric.variant));
  showLag(fabric, rates.lostShare);
  byId('fabric-variant').hidden = variantButton.hidden = fabric.variants.length < 2;
  workloadTable.show(rates.workloads);
  settingTable.show(Object.entries(fabric.settings).map(([key, value]) => ({ key, value })));
  stormTable.show(fabric.nodes.filter((node) => node.storming));
}

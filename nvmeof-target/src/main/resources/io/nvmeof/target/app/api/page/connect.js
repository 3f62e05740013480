// The command with which a host attaches a subsystem, for each of its ports. The target writes the commands.

import { explain, get, path } from './api.js';
import { copyTextOf } from './clipboard.js';
import { addActions, byId, element, setText } from './dom.js';
import { menuField, optionsOf } from './fields.js';
import { printable, sentence } from './format.js';
import { Table } from './table.js';
import { isRestricted, target } from './target.js';

const COPIED_MS = 2000;

const card = byId('connect');
const table = new Table(card, {
  emptyText: 'No port offers this subsystem. Add a port, or choose one under Access.',
  keyOf: (line) => line.port,
  isCounted: false,
  columns: [
    { title: 'Port', text: (line) => line.port },
    { title: 'Run as root on the host', className: 'prose', text: (line) => line.command, control: commandCell },
    { title: '', control: copyButton },
  ],
});

const subsystemField = menuField('subsystem', 'Subsystem', []);
const hostField = menuField('host', 'Host', []);
const [subsystemMenu, hostMenu] = [subsystemField, hostField].map((field) => field.querySelector('select'));
subsystemMenu.onchange = hostMenu.onchange = showConnect;
addActions(card, subsystemField, hostField);

/** What the lines depend on, as it was when they were last asked for. */
let asked = null;

function commandCell() {
  const command = element('code');
  const note = element('small');
  const update = (line) => {
    setText(command, line.command);
    setText(note, line.note && sentence(`Note: ${printable(line.note)}`));
  };
  return { node: element('div', { className: 'command' }, command, note), update };
}

function copyButton() {
  const node = element('button', { className: 'copy', ariaLive: 'polite' }, 'Copy');
  node.onclick = () => {
    setText(node, copyTextOf(node.closest('tr').querySelector('code')) ? 'Copied' : 'Press Ctrl+C');
    setTimeout(() => setText(node, 'Copy'), COPIED_MS);
  };
  return { node, update() {} };
}

/** Keeps the user's choice, and leaves an open menu alone unless its names have changed. */
function offer(menu, names) {
  const chosen = menu.value;
  if (menu.length !== names.length || names.some((name, index) => menu[index].value !== name)) {
    menu.replaceChildren(...optionsOf(names));
    menu.selectedIndex = Math.max(0, names.indexOf(chosen));
  }
  menu.parentElement.hidden = names.length < 2;
}

async function showLines(route, question) {
  try {
    const lines = await get(route);
    if (asked === question) {
      table.show(lines);
    }
  } catch (failure) {
    // The next reading asks again, and says so if the target is gone.
    explain(failure);
    asked = null;
  }
}

export function showConnect() {
  card.hidden = target.subsystems.length === 0;
  offer(subsystemMenu, target.subsystems.map(({ nqn }) => nqn));
  const subsystem = target.subsystems[subsystemMenu.selectedIndex];
  if (!subsystem) {
    return;
  }
  offer(hostMenu, isRestricted(subsystem) ? subsystem['allowed-hosts'] : []);
  const route = hostMenu.value === ''
    ? path`subsystems/${subsystem.nqn}/connect-lines`
    : path`subsystems/${subsystem.nqn}/allowed-hosts/${hostMenu.value}/connect-lines`;
  const question = JSON.stringify([route, subsystem, target.ports, target.hosts]);
  if (question !== asked) {
    asked = question;
    showLines(route, question);
  }
}

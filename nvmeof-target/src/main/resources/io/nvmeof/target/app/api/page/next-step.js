// Until a host could use a disk, says what is missing and offers to add it.

import { control } from './controls.js';
import { addDisk } from './disks.js';
import { addActions, byId, element, setText } from './dom.js';
import { addPort } from './ports.js';
import { addSubsystem, editAccess } from './subsystems.js';
import { isOnPort, isRestricted, target } from './target.js';

const withDisks = () => target.subsystems.filter(({ namespaces }) => namespaces.length > 0);
const admitsSomebody = (subsystem) => !isRestricted(subsystem) || subsystem['allowed-hosts'].length > 0;
const isOpen = (subsystem) => admitsSomebody(subsystem) && target.ports.some(({ id }) => isOnPort(subsystem, id));

const STEPS = [
  {
    isDone: () => target.subsystems.length > 0,
    text: 'This target serves nothing yet. Add a subsystem, which is the name that hosts connect to.',
    label: 'Add subsystem…',
    act: addSubsystem,
  },
  {
    isDone: () => withDisks().length > 0,
    text: 'Give the subsystem a disk.',
    label: 'Add disk…',
    act: addDisk,
  },
  {
    isDone: () => target.ports.length > 0,
    text: 'Add a port, where hosts reach the target.',
    label: 'Add port…',
    act: addPort,
  },
  {
    isDone: () => withDisks().some(isOpen),
    text: 'No host can use a disk yet. Choose the hosts and the ports of the subsystem.',
    label: 'Access…',
    act: () => editAccess(withDisks()[0]),
  },
];

const nextStep = () => STEPS.find((step) => !step.isDone());

const card = byId('next-step');
const text = element('span', { className: 'status' });
const button = control('', () => nextStep().act(), { className: 'primary' });
card.querySelector('h2').after(text);
addActions(card, button);

export function showNextStep() {
  const step = nextStep();
  card.hidden = !step;
  if (step) {
    setText(text, step.text);
    setText(button, step.label);
  }
}

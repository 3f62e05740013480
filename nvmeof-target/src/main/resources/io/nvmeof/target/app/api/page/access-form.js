// The fields that say which hosts may use a subsystem, and through which ports.

import { checkboxField, flagField, group, linesField, radioField, showGroup } from './fields.js';
import { dropWarning, plural } from './format.js';
import { hostsOf, isOnPort, target } from './target.js';

const ACCESS_LABELS = {
  loopback: 'Any host, as long as its ports are on loopback',
  listed: 'Only listed hosts',
  any: 'Any host that reaches a port',
};

function accessOf(subsystem) {
  if (!('allow-any-host' in subsystem)) {
    return 'loopback';
  }
  return subsystem['allow-any-host'] ? 'any' : 'listed';
}

export function describeAccess(subsystem) {
  const access = accessOf(subsystem);
  if (access === 'listed') {
    return plural(subsystem['allowed-hosts'].length, 'listed host');
  }
  return access === 'any' ? 'any host' : 'loopback';
}

function listedHosts(values) {
  const typed = (values.get('more-hosts') ?? '').split('\n').map((line) => line.trim());
  return [...values.getAll('hosts'), ...typed.filter(Boolean)];
}

function keys(values) {
  const ports = values.has('all-ports') ? null : values.getAll('ports').map(Number);
  const hosts = {
    loopback: {},
    listed: { 'allow-any-host': false, 'allowed-hosts': listedHosts(values) },
    any: { 'allow-any-host': true },
  };
  return { ports, ...hosts[values.get('access')] };
}

/** Has the `fields`, their `review` for a dialog, and the `keys` that their values make. */
export function accessForm(subsystem) {
  const access = accessOf(subsystem);
  // Once access has been chosen, it cannot be left open again.
  const choices = Object.entries(ACCESS_LABELS).filter(([name]) => name !== 'loopback' || access === name);
  const listed = subsystem['allowed-hosts'] ?? [];
  const known = [...new Set([...listed, ...target.hosts.map(({ nqn }) => nqn), ...hostsOf(target.controllers)])];
  const hosts = group('', 'choices nested', [
    checkboxField('hosts', '', known, listed),
    linesField('more-hosts', 'Add hosts', 'One NQN a line. Linux keeps its own in /etc/nvme/hostnqn.'),
  ]);
  const exporting = target.ports.map(({ id }) => id).filter((id) => isOnPort(subsystem, id));
  const ports = checkboxField('ports', '', target.ports.map(({ id, listen }) => [id, `${id}: ${listen}`]), exporting);
  ports.classList.add('nested');

  function review(values) {
    const isListed = values.get('access') === 'listed';
    showGroup(hosts, isListed);
    showGroup(ports, !values.has('all-ports'));
    // Fields that have only now been enabled are not among the values yet.
    const wanted = keys(new FormData(hosts.form));
    const losesAccess = ({ host, port }) => !isOnPort(wanted, port) || (isListed && !wanted['allowed-hosts'].includes(host));
    const connected = target.controllers.filter((controller) => controller.subsystem === subsystem.nqn);
    return dropWarning(hostsOf(connected.filter(losesAccess)));
  }

  const fields = [
    radioField('access', 'Hosts', choices, access),
    hosts,
    group('Ports', 'choices', [flagField('all-ports', 'All ports, also those added later', !subsystem.ports), ports]),
  ];
  return { fields, review, keys };
}

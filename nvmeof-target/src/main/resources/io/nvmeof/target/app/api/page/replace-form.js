// The dialog that replaces what a disk holds, as a reset and a revert do.

import { post } from './api.js';
import { ask } from './dialog.js';
import { element } from './dom.js';
import { filledIn, flagField } from './fields.js';
import { plural } from './format.js';
import { hostsIn } from './target.js';

const FORCE_HINT = 'A connected host may have cached the old contents. Forced, it sees the disk go and a new one come,'
  + ' so unmount it there first.';

/** `subsystems` names those that serve the disk, and `keys` the fields of `content` that the route takes. */
export function askToReplace({ title, content, submit, route, subsystems, keys = [] }) {
  function review(values) {
    const { length } = hostsIn(subsystems);
    if (length === 0) {
      return '';
    }
    return values.has('force')
      ? `${plural(length, 'connected host')} will lose the old disk at once.`
      : `With ${plural(length, 'host')} connected, this is refused unless you force it.`;
  }

  const force = element('div', {}, flagField('force', 'Force it under connected hosts'), element('small', {}, FORCE_HINT));
  ask({
    title,
    content: subsystems.length > 0 ? [...content, force] : content,
    review,
    isDangerous: true,
    submit,
    change: (values) => post(route, { ...filledIn(values, keys), force: values.has('force') }),
  });
}

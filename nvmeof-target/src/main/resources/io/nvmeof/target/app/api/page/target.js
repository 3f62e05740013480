// What the page knows of the target.

/** The latest reply of each route that main.js reads, such as `target.ports`. */
export const target = {};

/** Fires `stale` when the page should read the target again, and `restart` when another process has answered. */
export const events = new EventTarget();

export const announce = (name) => events.dispatchEvent(new Event(name));

export const hostsOf = (controllers) => [...new Set(controllers.map(({ host }) => host))];
export const hostsIn = (nqns) => hostsOf(target.controllers.filter(({ subsystem }) => nqns.includes(subsystem)));
export const isOnPort = (subsystem, id) => subsystem.ports?.includes(id) ?? true;
export const isRestricted = (subsystem) => subsystem['allow-any-host'] === false;

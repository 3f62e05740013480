// Elements are built from nodes and text, never from markup, so that no name can become code.

export const byId = (id) => document.getElementById(id);

/** Makes an element. A child that is a string becomes text. */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Leaves unchanged text alone, which keeps the user's selection. */
export function setText(node, text) {
  if (node.textContent !== text) {
    node.textContent = text;
  }
}

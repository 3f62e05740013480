// Elements are built from nodes and text, never from markup, so that no name can become code.

export const byId = (id) => document.getElementById(id);

/** Makes an element. A child that is a string becomes text. */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function svgElement(tag, attributes, ...children) {
  const made = document.createElementNS('http://www.w3.org/2000/svg', tag);
  Object.entries(attributes).forEach(([name, value]) => made.setAttribute(name, value));
  made.append(...children);
  return made;
}

/** Leaves unchanged text alone, which keeps the user's selection. */
export function setText(node, text) {
  if (node.textContent !== text) {
    node.textContent = text;
  }
}

/** Puts controls at the end of a card's heading. */
export function addActions(card, ...controls) {
  card.querySelector('header').append(element('div', { className: 'actions' }, ...controls));
}

/** A table's cell with a word in a coloured pill. The function turns an item into `[text, tone]`. */
export function pillOf(describe) {
  return () => {
    const node = element('span');
    const update = (item) => {
      const [text, tone] = describe(item);
      setText(node, text);
      node.className = `pill ${tone}`;
    };
    return { node, update };
  };
}

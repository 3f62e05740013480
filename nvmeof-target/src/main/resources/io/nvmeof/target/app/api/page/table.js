import { element, setText } from './dom.js';
import { printable, whole } from './format.js';

const PAGE_ROWS = 10;

/**
 * A table with a filter and pages, so that only a few of any number of items are in the document. Rows are updated in
 * place, since replacing one would swallow a click or close an open menu.
 *
 * A column has a `title`, perhaps a `className`, and `text(item)` or `control()`. A control is made once for its row,
 * as `{node, update(item)}`. If a column has both, only the filter reads its text.
 */
export class Table {
  #columns;
  #keyOf;
  #emptyText;
  #items = [];
  #rows = new Map();
  #page = 0;
  #count = element('span', { className: 'count muted' });
  #filter = element('input', { type: 'search', placeholder: 'Filter', ariaLabel: 'Filter' });
  #body = element('tbody');
  #table;
  #empty = element('p', { className: 'empty muted' });
  #range = element('span', { className: 'muted' });
  #previous = element('button', { className: 'repeats', onclick: () => this.#turnTo(this.#page - 1) }, 'Previous');
  #next = element('button', { className: 'repeats', onclick: () => this.#turnTo(this.#page + 1) }, 'Next');
  #pager = element('div', { className: 'pager actions' }, this.#range, this.#previous, this.#next);

  constructor(card, { columns, keyOf, emptyText, isCounted = true }) {
    this.#columns = columns;
    this.#keyOf = keyOf;
    this.#emptyText = emptyText;
    this.#count.hidden = !isCounted;
    this.#filter.oninput = () => this.#turnTo(0);
    const titles = columns.map(({ title, className }) => {
      return element('th', { scope: 'col', className: className === 'right' ? className : '' }, title);
    });
    this.#table = element('table', {}, element('thead', {}, element('tr', {}, ...titles)), this.#body);
    card.querySelector('h2').after(this.#count, this.#filter);
    card.append(element('div', { className: 'scroll' }, this.#table), this.#empty, this.#pager);
  }

  show(items, emptyText = this.#emptyText) {
    this.#items = items;
    this.#emptyText = emptyText;
    this.#turnTo(this.#page);
  }

  #turnTo(page) {
    const matching = this.#matching();
    const lastPage = Math.max(0, Math.ceil(matching.length / PAGE_ROWS) - 1);
    this.#page = Math.min(page, lastPage);
    const first = this.#page * PAGE_ROWS;
    const shown = matching.slice(first, first + PAGE_ROWS);
    this.#showRows(shown);

    setText(this.#count, this.#items.length > 0 ? whole(this.#items.length) : '');
    setText(this.#empty, this.#items.length > 0 ? 'Nothing matches the filter.' : printable(this.#emptyText));
    setText(this.#range, `${whole(first + 1)}–${whole(first + shown.length)} of ${whole(matching.length)}`);
    this.#filter.hidden = this.#items.length <= PAGE_ROWS && this.#filter.value === '';
    this.#table.hidden = shown.length === 0;
    this.#empty.hidden = shown.length > 0;
    this.#pager.hidden = lastPage === 0;
    this.#previous.disabled = this.#page === 0;
    this.#next.disabled = this.#page === lastPage;
  }

  /** The items whose text has every word of the filter. */
  #matching() {
    const words = this.#filter.value.toLowerCase().split(' ').filter(Boolean);
    if (words.length === 0) {
      return this.#items;
    }
    return this.#items.filter((item) => {
      const text = printable(this.#columns.map((column) => column.text?.(item)).join(' ')).toLowerCase();
      return words.every((word) => text.includes(word));
    });
  }

  #showRows(items) {
    const rows = new Map();
    for (const item of items) {
      const key = this.#keyOf(item);
      const row = this.#rows.get(key) ?? this.#newRow();
      row.updates.forEach((update) => update(item));
      rows.set(key, row);
    }
    this.#rows.forEach((row, key) => {
      if (!rows.has(key)) {
        row.node.remove();
      }
    });
    [...rows.values()].forEach(({ node }, index) => {
      if (this.#body.children[index] !== node) {
        this.#body.insertBefore(node, this.#body.children[index] ?? null);
      }
    });
    this.#rows = rows;
  }

  #newRow() {
    const node = element('tr');
    const updates = this.#columns.map(({ title, className = '', text, control }) => {
      const cell = node.appendChild(element('td', { className }));
      // A narrow window has no room for columns, and shows each cell under its own title.
      cell.dataset.title = title;
      if (!control) {
        return (current) => setText(cell, printable(text(current)));
      }
      const made = control();
      cell.append(made.node);
      return made.update;
    });
    return { node, updates };
  }
}

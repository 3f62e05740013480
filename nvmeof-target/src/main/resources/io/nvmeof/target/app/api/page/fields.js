// The fields of a dialog's form. An option is a value, or `[value, label]`.

import { element } from './dom.js';
import { printable } from './format.js';

const MAX_SUGGESTIONS = 200;

const pair = (option) => (Array.isArray(option) ? option : [option, option]);

export function optionsOf(options) {
  return options.map(pair).map(([value, label]) => new Option(printable(label), value));
}

function labelled(label, input, hint) {
  const field = element('label', { className: 'field' }, label, input);
  if (hint) {
    field.append(element('small', {}, hint));
  }
  return field;
}

/** What is left of `properties` goes to the input, such as `required`, `value` or `placeholder`. */
export function textField(name, label, { hint, suggestions = [], ...properties } = {}) {
  const input = element('input', { name, spellcheck: false, autocapitalize: 'off', ...properties });
  const field = labelled(label, input, hint);
  if (suggestions.length > 0) {
    const offered = optionsOf([...new Set(suggestions)].slice(0, MAX_SUGGESTIONS));
    field.append(element('datalist', { id: `suggested-${name}` }, ...offered));
    input.setAttribute('list', `suggested-${name}`);
  }
  return field;
}

export function sizeField(label, { hint = '', ...properties } = {}) {
  return textField('size', label, { required: true, hint: `Such as 512M or 1.5T. ${hint}`.trim(), ...properties });
}

export function linesField(name, label, hint) {
  return labelled(label, element('textarea', { name, rows: 2, spellcheck: false, autocapitalize: 'off' }), hint);
}

/** With a `value` that is not on offer, the first option is chosen. */
export function menuField(name, label, options, { value, hint } = {}) {
  const menu = element('select', { name }, ...optionsOf(options));
  menu.selectedIndex = Math.max(0, [...menu.options].findIndex((option) => option.value === value));
  return labelled(label, menu, hint);
}

function choice(type, name, option, checked) {
  const [value, label] = pair(option);
  return element('label', { className: 'choice' }, element('input', { type, name, value, checked }), printable(label));
}

export const flagField = (name, label, checked = false) => choice('checkbox', name, ['true', label], checked);

export function radioField(name, label, options, value) {
  return group(label, 'choices', options.map((option) => choice('radio', name, option, pair(option)[0] === value)));
}

export function checkboxField(name, label, options, values) {
  const boxes = options.map((option) => choice('checkbox', name, option, values.includes(pair(option)[0])));
  return group(label, 'choices', boxes);
}

/** The class is `choices` for one below another, or `columns`. */
export function group(label, className, fields) {
  const set = element('fieldset', { className }, ...fields);
  if (label) {
    set.prepend(element('legend', {}, label));
  }
  return set;
}

/** A group that is hidden is neither checked nor sent. */
export function showGroup(set, isShown) {
  set.hidden = set.disabled = !isShown;
}

/** The values of these fields, without those that are empty. */
export function filledIn(values, names) {
  const entries = names.map((name) => [name, values.get(name)?.trim()]);
  return Object.fromEntries(entries.filter(([, text]) => text));
}

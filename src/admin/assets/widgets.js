// The parts that pages are made of.
import { el } from './dom.js';

const TONES = {
  good: ['active', 'delivered'],
  warn: ['paused', 'waiting', 'suspended', 'draining'],
  bad: ['failing', 'full', 'dead', 'given up'],
};

export function badge(word) {
  const tone = Object.keys(TONES).find(key => TONES[key].includes(word)) || 'muted';
  return el('span', { class: `badge ${tone}` }, word);
}

export const bar = (...children) => el('div', { class: 'bar' }, children);

export const field = (label, attributes) =>
  el('label', {}, label, ' ',
    el('input', { type: 'text', autocomplete: 'off', spellcheck: 'false', ...attributes }));

export function form(style, onValues, ...children) {
  const submit = event => {
    event.preventDefault();
    onValues(Object.fromEntries(new FormData(event.target)));
  };
  return el('form', { class: style, submit }, children);
}

// A column is [heading, item => content, class].
export function table(columns, items, whenEmpty) {
  if (items.length === 0) return el('p', { class: 'card muted' }, whenEmpty);
  const heading = ([text, , style]) => el('th', { scope: 'col', class: style }, text);
  const row = item => el('tr', {}, columns.map(([, content, style]) =>
    el('td', { class: style }, el('div', {}, content(item)))));
  return el('div', { class: 'card table' }, el('table', {},
    el('thead', {}, el('tr', {}, columns.map(heading))), el('tbody', {}, items.map(row))));
}

// Pairs of name and value; those without a value are left out.
export const facts = pairs => el('dl', { class: 'card' }, pairs
  .filter(([, value]) => value)
  .map(([name, value]) => [el('dt', {}, name), el('dd', {}, value)]));

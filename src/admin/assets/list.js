// A list that the broker searches and pages, so that the browser only ever holds one page.
import { get } from './api.js';
import { el, update } from './dom.js';
import { bar, field } from './widgets.js';

const TYPING_PAUSE_MS = 250;

export class List {
  // `draw` turns the items of /api/`path` into a node. The page's parameters filter them.
  constructor(page, path, draw, { limit = 50, isLive } = {}) {
    this.page = page;
    this.marks = [];
    const items = el('div');
    const pager = bar();
    this.node = el('div', {}, items, pager);
    const load = () =>
      get([path], { ...page.parameters, realm: page.realm, limit, after: this.marks.at(-1) });
    page.watch(load, result => {
      this.next = result.next;
      update(items, draw(result.items));
      update(pager, this.pagerControls());
    }, isLive);
  }

  pagerControls() {
    if (!this.next && this.marks.length === 0) return [];
    const turn = (text, isPossible, marks) =>
      el('button', { type: 'button', disabled: !isPossible, click: () => this.go(marks()) }, text);
    return [
      turn('Previous', this.marks.length > 0, () => this.marks.slice(0, -1)),
      el('span', { class: 'muted' }, `Page ${this.marks.length + 1}`),
      turn('Next', this.next, () => this.next ? [...this.marks, this.next] : this.marks),
    ];
  }

  go(marks) {
    this.marks = marks;
    this.next = null;
    // Selected text would hold the old page in place.
    if (this.node.contains(getSelection().anchorNode)) getSelection().removeAllRanges();
    this.page.refresh();
  }

  filter(name, value) {
    this.page.remember({ [name]: value });
    this.go([]);
  }

  textFilter(label, name, placeholder) {
    let timer;
    const input = ({ target }) => {
      clearTimeout(timer);
      timer = setTimeout(() => this.filter(name, target.value.trim()), TYPING_PAUSE_MS);
    };
    return field(label,
      { type: 'search', name, placeholder, value: this.page.parameters[name], input });
  }

  // `choices` maps values to their captions.
  choiceFilter(label, name, choices) {
    const option = ([value, text]) =>
      new Option(text, value, false, value === this.page.parameters[name]);
    return el('label', {}, label, ' ',
      el('select', { name, change: ({ target }) => this.filter(name, target.value) },
        Object.entries(choices).map(option)));
  }
}

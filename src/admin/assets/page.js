// What every page has: its address, its refreshing, and a line for the outcome of an action.
import { query } from './api.js';
import { el } from './dom.js';

const REFRESH_MS = 2000;
const REST_FACTOR = 10; // so that a search through many subscriptions does not hog the broker

export function route() {
  const [, name, rest] = location.hash.match(/^#?\/?([^?]*)\??(.*)/);
  return { name: name || 'overview', parameters: Object.fromEntries(new URLSearchParams(rest)) };
}

// The address of a page, in the realm at hand unless `parameters` names one.
export function href(name, parameters = {}) {
  const rest = query({ realm: route().parameters.realm, ...parameters });
  return `#/${name}${rest && '?'}${rest}`;
}

export const link = (text, name, parameters) => el('a', { href: href(name, parameters) }, text);

export class Page {
  constructor() {
    const { name, parameters } = route();
    this.name = name;
    this.parameters = parameters;
    this.realm = parameters.realm || 'business';
    this.problem = el('p', { class: 'banner', role: 'alert' });
    this.outcome = el('p', { class: 'outcome', role: 'status' });
    this.body = el('div');
    this.onStatus = () => {};
    this.round = 0;
    this.isOpen = true;
  }

  close() {
    this.isOpen = false;
  }

  // For when what the page shows is gone: only the outcome stays.
  conclude() {
    this.close();
    this.problem.remove();
    this.body.remove();
  }

  // Keeps a filter in the address, for reloading, sharing and going back.
  remember(changes) {
    Object.assign(this.parameters, changes);
    if (this.isOpen) history.replaceState(null, '', href(this.name, this.parameters));
  }

  // Shows what `load` gives, now and then for as long as `isLive` says.
  watch(load, show, isLive = () => true) {
    this.watched = { load, show, isLive };
    this.refresh();
  }

  async refresh() {
    if (!this.watched || !this.isOpen) return;
    const round = ++this.round;
    const isLatest = () => this.isOpen && round === this.round;
    const started = performance.now();
    try {
      const result = await this.watched.load();
      if (!isLatest()) return;
      this.problem.textContent = '';
      this.watched.show(result);
    } catch (error) {
      if (isLatest() && this.problem.textContent !== error.message) {
        this.problem.textContent = error.message;
      }
    }
    const again = () => {
      if (!isLatest()) return;
      if (document.hidden || !this.watched.isLive()) setTimeout(again, REFRESH_MS);
      else this.refresh();
    };
    setTimeout(again, Math.max(REFRESH_MS, REST_FACTOR * (performance.now() - started)));
  }

  say(tone, ...words) {
    this.outcome.className = `outcome ${tone}`;
    this.outcome.replaceChildren(...words);
    this.outcome.scrollIntoView({ block: 'nearest' });
  }

  // Runs one action at a time, so that a double click does not skip two messages.
  async act(action) {
    if (this.isActing) return;
    this.isActing = true;
    try {
      await action();
    } catch (error) {
      this.say('bad', error.message);
    }
    this.isActing = false;
    this.refresh();
  }

  button(text, action) {
    const click = event => event.detail < 2 && this.act(action);
    return el('button', { type: 'button', click }, text);
  }
}

// The topic tree.
import { el } from './dom.js';
import { List } from './list.js';
import { link } from './page.js';
import { bar } from './widgets.js';

const TOPICS_PER_PAGE = 500;

// {uri}a/b becomes [uri, a, b]. A slash within braces separates nothing.
function stepsOf(topic) {
  const [, namespace, path] = topic.match(/^(?:\{([^}]*)\})?(.*)/s);
  return [namespace || 'No namespace', ...path.match(/(?:\{[^}]*\}|[^/])+/g)];
}

function grow(items) {
  const root = { children: new Map() };
  for (const item of items) {
    let node = root;
    for (const step of stepsOf(item.topic)) {
      if (!node.children.has(step)) node.children.set(step, { children: new Map() });
      node = node.children.get(step);
    }
    node.item = item;
  }
  return root;
}

function caption(name, item) {
  if (!item) return el('span', { class: 'muted' }, name);
  return [
    link(name, 'messages', { topic: item.topic }),
    el('small', { class: 'muted' }, item.declared && 'declared · ',
      link('publish', 'publish', { topic: item.topic })),
  ];
}

const branches = ({ children }) => [...children].map(([name, node]) => el('li', {},
  node.children.size === 0 ? caption(name, node.item) : el('details', { open: true },
    el('summary', {}, caption(name, node.item)), el('ul', {}, branches(node)))));

const tree = items => items.length > 0 ? el('ul', { class: 'card tree' }, branches(grow(items)))
  : el('p', { class: 'card muted' }, 'No such topic is declared or in use.');

export function topicsPage(page) {
  // Not live, since that would unfold what the reader has folded.
  const list = new List(page, 'topics', tree, { limit: TOPICS_PER_PAGE, isLive: () => false });
  return [bar(list.textFilter('Search', 'search', 'part of a name or namespace')), list.node];
}

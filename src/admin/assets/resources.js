// The lists of subscriptions, pull points and publishers.
import { el } from './dom.js';
import { count, moment } from './format.js';
import { List } from './list.js';
import { link } from './page.js';
import { age } from './status.js';
import { badge, bar, table } from './widgets.js';

const STATES = {
  '': 'Any', failing: 'Failing', behind: 'With a backlog', paused: 'Paused', active: 'Active',
};

export const health = resource => [badge(resource.state), resource.full && [' ', badge('full')]];

const STATE = ['State', health, 'tight'];
const NAME = ['Name', item => link(item.name || item.id.slice(0, 8), 'resource', { id: item.id })];
const FILTER = ['Filter', item => item.filters.map(({ text }) => text).join(' and ') || 'everything'];
const BACKLOG = ['Backlog', item => count(item.backlog), 'number'];
const OLDEST = ['Oldest', item => age(item.oldest), 'number'];
const EXPIRES = ['Expires', item => moment(item.expires) || 'never', 'tight'];

export const SUBSCRIPTION_COLUMNS = [
  STATE, NAME,
  ['Consumer', item => [item.address || 'pulls its messages',
    item.state === 'failing' && el('div', { class: 'bad' }, item.last_error)], 'wide'],
  FILTER, BACKLOG, OLDEST,
];

const listPage = (path, columns, hasQueues) => page => {
  const list = new List(page, path, items => table(columns, items,
    page.parameters.search || page.parameters.state ? 'Nothing matches.' : 'There are none.'));
  return [
    bar(list.textFilter('Search', 'search', 'name, id, address, owner or filter'),
      hasQueues && list.choiceFilter('State', 'state', STATES)),
    list.node,
  ];
};

export const subscriptionsPage = listPage('subscriptions', SUBSCRIPTION_COLUMNS, true);

export const pullPointsPage = listPage('pullpoints', [
  STATE, NAME, ['Owner', item => item.owner], ['Last read', item => moment(item.last_read), 'tight'],
  EXPIRES, BACKLOG, OLDEST,
], true);

export const publishersPage = listPage('publishers', [
  STATE, NAME, ['Publisher', item => item.address, 'wide'], FILTER,
  ['On demand', item => item.demand ? 'yes' : 'no', 'tight'], EXPIRES,
], false);

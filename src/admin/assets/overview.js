// The first page: is all well, and if not, where to look.
import { call, get } from './api.js';
import { chart } from './chart.js';
import { el, update } from './dom.js';
import { bytes, count, duration } from './format.js';
import { href } from './page.js';
import { SUBSCRIPTION_COLUMNS } from './resources.js';
import { age, historyOf, latestStatus } from './status.js';
import { badge, bar, facts, table } from './widgets.js';

const FAILING_SHOWN = 5;

const NODE_COLUMNS = [
  ['Node', node => [node.node, node.self && ' (this one)']],
  ['Mode', node => badge(node.mode)],
  ['Up for', node => age(node.joined)],
  ['Queues', node => count(node.queues), 'number'],
];

function tiles(now) {
  const tile = (caption, value, tone, name, parameters) =>
    el('a', { class: 'card', href: href(name, parameters) },
      caption, el('strong', { class: tone }, value));
  const behind = ['subscriptions', { state: 'behind' }];
  return el('div', { class: 'tiles' },
    tile('Subscriptions', count(now.subscriptions), '', 'subscriptions'),
    tile('Failing', count(now.failing), now.failing && 'bad', 'subscriptions', { state: 'failing' }),
    tile('Backlog', count(now.backlog), now.full && 'bad', ...behind),
    tile('Oldest waiting', now.backlog ? duration(now.oldest_age_seconds) : '–', '', ...behind),
    tile('Dead letters', count(now.dead_letters), now.dead_letters && 'warn', 'dead'),
    tile('Unmatched', count(now.counters.unmatched), '', 'messages', { unmatched: 'true' }));
}

function charts(history) {
  const rate = counter => history.slice(1).map((sample, before) => [sample.at,
    1000 * (sample.counters[counter] - history[before].counters[counter]) /
      (sample.at - history[before].at)]);
  const level = gauge => history.filter(sample => gauge in sample)
    .map(sample => [sample.at, sample[gauge]]);
  return el('div', { class: 'charts' },
    chart('Per second', [
      { name: 'failed', tone: 'bad', points: rate('failed_attempts') },
      { name: 'published', tone: 'accent', points: rate('published') },
      { name: 'delivered', tone: 'good', points: rate('delivered') },
    ]),
    chart('Backlog', [
      { name: 'dead letters', tone: 'warn', points: level('dead_letters') },
      { name: 'waiting', tone: 'accent', points: level('backlog') },
    ]));
}

function broker(status, now) {
  return facts([
    ['Address', now.url],
    ['Node', `${status.node}, wsnd ${status.version}, up for ${age(status.started)}`],
    ['Store', `${bytes(now.store_bytes)}, with ${bytes(now.history_bytes)} of history`],
    ['Free disk', now.disk_free_bytes >= 0 && bytes(now.disk_free_bytes)],
  ]);
}

export function overviewPage(page) {
  const [figures, trouble, details] = [el('div'), el('div'), el('div')];
  const load = () => Promise.all([
    get(['subscriptions'], { realm: page.realm, state: 'failing', limit: FAILING_SHOWN }),
    get(['cluster']),
  ]);
  page.watch(load, ([failing, cluster]) => {
    const nodes = cluster.items.filter(node => node.realm === page.realm);
    update(trouble,
      failing.items.length > 0 &&
        [el('h2', {}, 'Failing subscriptions'), table(SUBSCRIPTION_COLUMNS, failing.items)],
      nodes.length > 1 && [el('h2', {}, 'Cluster'), table(NODE_COLUMNS, nodes)]);
  });
  // Apart from the lists, which a store that is down cannot give.
  page.onStatus = () => {
    const history = historyOf(page.realm);
    if (history.length === 0) return;
    update(figures, tiles(history.at(-1)), charts(history));
    update(details, el('h2', {}, 'Broker'), broker(latestStatus(), history.at(-1)));
  };
  page.onStatus();

  const reload = async () => {
    const { report } = await call('POST', ['reload']);
    page.say('good', ['The configuration is reloaded.', ...report].join('\n'));
  };
  return [figures, trouble, details, bar(page.button('Reload configuration', reload))];
}

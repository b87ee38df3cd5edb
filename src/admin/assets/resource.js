// One subscription, pull point or publisher, and what an operator can do to it.
import { call, get } from './api.js';
import { ask } from './dialog.js';
import { el, update } from './dom.js';
import { bytes, moment, plural } from './format.js';
import { runJob } from './jobs.js';
import { link } from './page.js';
import { health } from './resources.js';
import { age } from './status.js';
import { bar, facts, field } from './widgets.js';

const ORIGINS = { client: 'a client', file: 'the configuration', host: 'the host program' };

const filterFact = ({ kind, text, prefixes }) => [`Filter by ${kind}`, [
  el('code', {}, text),
  Object.entries(prefixes || {}).filter(([prefix]) => text.includes(`${prefix}:`))
    .map(([prefix, uri]) => el('div', { class: 'muted' }, `${prefix} = ${uri}`)),
]];

const describe = item => facts([
  ['State', health(item)],
  ['Failing since', moment(item.failing_since)],
  ['Paused since', moment(item.paused_since)],
  ['Last error', item.last_error],
  ['Backlog', item.backlog > 0 && `${plural(item.backlog, 'message')}, ` +
    `${bytes(item.backlog_bytes)}; the oldest has waited ${age(item.oldest)}`],
  ['Dead letters', item.dead_letters > 0 &&
    link(plural(item.dead_letters, 'letter'), 'dead', { realm: item.realm, resource: item.id })],
  ['Name', item.name],
  ['Address', item.address],
  ...item.filters.map(filterFact),
  ['Kind', `${item.kind} in the realm ${item.realm}, made by ${ORIGINS[item.origin]}`],
  ['Id', el('code', {}, item.id)],
  ['Owner', item.owner],
  ['Created', moment(item.created)],
  ['Expires', moment(item.expires) || 'never'],
  ['Last read', moment(item.last_read)],
  ...Object.entries(item.attributes || {}),
]);

function actions(page, id) {
  const post = async (deed, outcome, parameters) => {
    await call('POST', ['resources', id, deed], parameters);
    page.say('good', outcome);
  };
  return {
    pause: () => post('pause', 'Paused.'),
    resume: () => post('resume', 'Resumed.'),
    retry: () => post('retry', 'Trying now.'),
    async skip() {
      if (await ask('Skip', 'The first waiting message becomes a dead letter.')) {
        await post('skip', 'Skipped.');
      }
    },
    async move() {
      const answer = await ask('Move', 'The backlog and all later messages go to the new address.',
        field('New address', { name: 'address', required: true }));
      if (answer) await post('move', 'Moved.', { address: answer.address.trim() });
    },
    async replay() {
      const answer = await ask('Replay',
        'Messages in the history that pass its filter are sent to it again.',
        field('Since (15m, 2h, or a time with its zone)', { name: 'since', required: true }));
      if (answer) await runJob(page, { job: 'replay', resource: id, since: answer.since.trim() });
    },
    async delete() {
      if (!await ask('Delete', 'It ends for good. Any backlog becomes dead letters.')) return;
      await call('DELETE', ['resources', id]);
      page.conclude();
      page.say('good', 'Deleted.');
    },
  };
}

function buttons(page, item) {
  const act = actions(page, item.id);
  const isSubscription = item.kind === 'subscription';
  // What the configuration made is changed there.
  const isClients = item.origin === 'client';
  return [
    isSubscription &&
      (item.paused_since ? page.button('Resume', act.resume) : page.button('Pause', act.pause)),
    isSubscription && item.state === 'failing' && page.button('Retry now', act.retry),
    item.backlog > 0 && page.button('Skip the first…', act.skip),
    isSubscription && isClients && item.address && page.button('Move…', act.move),
    isSubscription && page.button('Replay…', act.replay),
    isClients && page.button('Delete…', act.delete),
  ];
}

export function resourcePage(page) {
  const [controls, details] = [bar(), el('div')];
  page.watch(() => get(['resources', page.parameters.id]), item => {
    update(controls, buttons(page, item));
    update(details, describe(item));
  });
  return [controls, details];
}

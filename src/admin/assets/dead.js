// Dead letters: the list, and one letter.
import { get } from './api.js';
import { ask } from './dialog.js';
import { el, update } from './dom.js';
import { moment } from './format.js';
import { runJob } from './jobs.js';
import { List } from './list.js';
import { messageDetails } from './messages.js';
import { link } from './page.js';
import { bar, facts, field, table } from './widgets.js';

const recipient = letter => link(letter.consumer || letter.resource, 'resource', { id: letter.resource });

const COLUMNS = [
  ['Letter', ({ id, realm }) => link(`#${id}`, 'letter', { id, realm }), 'tight'],
  ['Since', letter => moment(letter.buried), 'tight'],
  ['Topic', letter => letter.message.topic],
  ['For', recipient],
  ['Reason', letter => letter.reason, 'wide'],
];

// `select` gives the job's parameters and words for the letters that they choose.
function buttons(page, suffix, select, onDone = () => {}) {
  const offer = (deed, job, consequence, ...fields) => page.button(`${deed}${suffix}…`, async () => {
    const { words, ...selection } = await select();
    const answer = await ask(deed, `${words} ${consequence}`, fields.map(make => make()));
    if (!answer) return;
    const to = (answer.to || '').trim();
    onDone(await runJob(page, { job, realm: page.realm, ...selection, to }));
  });
  return [
    offer('Redeliver', 'redeliver', 'will be queued again.',
      () => field('To another subscription (optional name or id)', { name: 'to' })),
    offer('Purge', 'purge', 'will be deleted for good.'),
  ];
}

export function deadLettersPage(page) {
  const list = new List(page, 'dead', items => table(COLUMNS, items, 'There are no dead letters.'));
  const filter = list.textFilter('For', 'resource', "a subscription's whole name or id");
  const selectAll = async () => {
    const resource = filter.control.value.trim();
    // Letters that arrive while the question is open have not been seen, so they stay.
    const { time } = await get(['status']);
    const scope = resource ? `for ${resource}` : `in the realm ${page.realm}`;
    return { resource, before: time, words: `Every dead letter ${scope}, on all pages,` };
  };
  return [bar(filter, buttons(page, ' all', selectAll)), list.node];
}

export function letterPage(page) {
  const { id } = page.parameters;
  const box = el('div');
  const select = () => ({ letter: id, words: `Letter #${id}` });
  const onDone = summary => (summary.queued || summary.purged || summary.dead_again) && page.conclude();
  page.watch(() => get(['dead', id], { realm: page.realm }), letter => update(box,
    bar(buttons(page, '', select, onDone), link('Trace the message', 'trace', { id: letter.message.id })),
    facts([['Reason', letter.reason], ['For', recipient(letter)], ['Since', moment(letter.buried)]]),
    messageDetails(letter.message)), () => false);
  return box;
}

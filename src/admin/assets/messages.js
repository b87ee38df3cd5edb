// The live tail of the history, and the trace of one message.
import { get } from './api.js';
import { el, update } from './dom.js';
import { bytes, count, moment } from './format.js';
import { List } from './list.js';
import { href, link } from './page.js';
import { badge, bar, facts, field, form, table } from './widgets.js';

const MAX_RECIPIENTS = 200;
const MAX_PAYLOAD_CHARACTERS = 200000;

const MESSAGE_COLUMNS = [
  ['Accepted', item => link(moment(item.time), 'trace', { id: item.id }), 'tight'],
  ['Topic', item => item.topic, 'topic'],
  ['Payload', item => el('code', {}, item.excerpt)],
  ['Size', item => bytes(item.bytes), 'number'],
  ['Recipients', item => item.recipients ? count(item.recipients) : el('span', { class: 'warn' }, 'none'),
    'number'],
];

const RECIPIENT_COLUMNS = [
  ['Fate', item => badge(item.fate), 'tight'],
  ['Recipient', ({ resource, consumer }) =>
    resource ? link(consumer || resource, 'resource', { id: resource }) : 'one that has ended'],
  ['Reason', item => item.reason],
];

export function messagesPage(page) {
  const live = field('Live', { type: 'checkbox', name: 'live', checked: true });
  const list = new List(page, 'messages',
    items => table(MESSAGE_COLUMNS, items, 'The history has no such messages.'),
    { isLive: () => live.control.checked });
  const trace = values => location.assign(href('trace', { id: values.id.trim() }));
  return [
    bar(list.textFilter('Topic', 'topic', 'one whole topic'),
      list.choiceFilter('Show', 'unmatched', { '': 'All', true: 'Unmatched' }), live,
      form('', trace, field('Message id', { name: 'id', required: true }), el('button', {}, 'Trace'))),
    list.node,
  ];
}

export function messageDetails(message) {
  const isCut = message.payload.length > MAX_PAYLOAD_CHARACTERS;
  return [
    el('h2', {}, 'Message'),
    facts([
      ['Id', el('code', {}, message.id)], ['Accepted', moment(message.time)],
      ['Topic', message.topic], ['Publisher', message.publisher], ['Producer', message.producer],
      ['Id at its first broker', message.origin],
    ]),
    el('h2', {}, `Payload, ${bytes(message.bytes)}`),
    el('pre', { class: 'card', tabindex: '0' }, message.payload.slice(0, MAX_PAYLOAD_CHARACTERS)),
    isCut && el('p', { class: 'muted' }, 'Only its start is shown. wsnctl prints it whole.'),
  ];
}

function recipients({ realm, recipients: all }) {
  const isDelivered = item => item.fate === 'delivered';
  const shown = [...all].sort((a, b) => isDelivered(a) - isDelivered(b)).slice(0, MAX_RECIPIENTS);
  const letter = ['Dead letter', ({ dead_letter: id }) => id && link(`#${id}`, 'letter', { id, realm }),
    'tight'];
  return [
    table([...RECIPIENT_COLUMNS, letter], shown,
      'No subscription wanted this message. wsnctl explain says why not.'),
    shown.length < all.length && el('p', { class: 'muted' },
      `${shown.length} of ${count(all.length)} recipients are shown, the undelivered first.`),
  ];
}

export function tracePage(page) {
  const [fates, details] = [el('div'), el('div')];
  page.watch(() => get(['messages', page.parameters.id]), trace => {
    update(fates, recipients(trace));
    update(details, messageDetails(trace.message));
  });
  return [fates, details];
}

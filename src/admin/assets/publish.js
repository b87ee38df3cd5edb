// The form that publishes a test message.
import { call } from './api.js';
import { el } from './dom.js';
import { link } from './page.js';
import { bar, field, form } from './widgets.js';

// The browser sends UTF-8, whatever encoding a pasted file declares.
const withoutDeclaration = xml => xml.trim().replace(/^<\?xml\s[^>]*\?>/, '');

export function publishPage(page) {
  const publish = ({ topic, payload }) => page.act(async () => {
    const { id } = await call('POST', ['messages'], { realm: page.realm, topic: topic.trim() },
      withoutDeclaration(payload));
    page.say('good', 'Published. ', link('Trace it', 'trace', { id }));
  });
  return form('card stack', publish,
    el('p', { class: 'muted' }, 'This is a real message: subscribers to its topic will get it.'),
    field('Topic', {
      name: 'topic', required: true, value: page.parameters.topic,
      placeholder: 'news, prefix:a/b or {namespace}a/b',
    }),
    el('label', {}, 'Payload, one XML element',
      el('textarea', { name: 'payload', rows: 10, required: true, spellcheck: 'false' }, '<test/>')),
    bar(el('button', { class: 'primary' }, 'Publish')));
}

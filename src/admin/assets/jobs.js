// Long work, run as a job on the broker. It carries on if the user leaves the page.
import { request } from './api.js';
import { el } from './dom.js';
import { count } from './format.js';

const OUTCOMES = {
  queued: 'queued',
  purged: 'purged',
  not_wanted: "left out by the subscription's filter",
  dead_again: 'dead again',
  without_recipient: 'kept, because their subscription has ended',
};

const describe = summary => Object.entries(summary || {})
  .map(([name, number]) => `${count(number)} ${OUTCOMES[name] || name}`).join(', ');

// Shows the job's progress, then its outcome, on `page`. Gives its summary.
export async function runJob(page, parameters) {
  const created = await request('POST', 'uws/jobs', { ...parameters, phase: 'RUN' });
  const path = `uws/jobs/${new URL(created.url).pathname.split('/').pop()}`;
  const progress = el('progress', { 'aria-label': 'Progress' });
  const abort = () => request('POST', `${path}/phase`, { phase: 'ABORT' })
    .catch(error => page.say('bad', error.message));
  page.say('muted', progress, ' ', el('button', { type: 'button', click: abort }, 'Abort'));

  for (;;) {
    const job = await (await request('GET', path, { format: 'json', wait: 1 })).json();
    if (job.phase === 'COMPLETED') {
      const isPartial = job.summary.without_recipient || job.summary.dead_again;
      page.say(isPartial ? 'warn' : 'good', `${describe(job.summary)}.`);
      return job.summary;
    }
    if (!['QUEUED', 'EXECUTING'].includes(job.phase)) {
      throw new Error(`${job.error || 'The job was aborted.'}\n${describe(job.summary)}`);
    }
    if (job.total > 0) progress.value = job.done / job.total;
  }
}

// The frame of the console: signing in, the menu, and which page is shown.
import { deadLettersPage, letterPage } from './dead.js';
import { dismissDialogs } from './dialog.js';
import { el, update } from './dom.js';
import { messagesPage, tracePage } from './messages.js';
import { overviewPage } from './overview.js';
import { href, Page } from './page.js';
import { publishPage } from './publish.js';
import { resourcePage } from './resource.js';
import { publishersPage, pullPointsPage, subscriptionsPage } from './resources.js';
import { signInForm, signOut, takeTokenFromAddress, token } from './session.js';
import { latestStatus, sampleStatus } from './status.js';
import { topicsPage } from './topics.js';

const SAMPLE_MS = 2000;

const MENU = [
  ['overview', 'Overview', overviewPage],
  ['topics', 'Topics', topicsPage],
  ['subscriptions', 'Subscriptions', subscriptionsPage],
  ['pullpoints', 'Pull points', pullPointsPage],
  ['publishers', 'Publishers', publishersPage],
  ['dead', 'Dead letters', deadLettersPage],
  ['messages', 'Messages', messagesPage],
  ['publish', 'Publish', publishPage],
];
const PAGES = [
  ...MENU,
  ['resource', 'Details', resourcePage],
  ['letter', 'Dead letter', letterPage],
  ['trace', 'Trace', tracePage],
];

const [header, nav, main, realms, outage] =
  ['header', 'nav', 'main', '#realm', '#outage'].map(selector => document.querySelector(selector));
let page = new Page();

function showRealms() {
  const names = latestStatus() ? latestStatus().realms.map(({ name }) => name) : [page.realm];
  if (realms.length !== names.length) realms.replaceChildren(...names.map(name => new Option(name)));
  if (realms.value !== page.realm) realms.value = page.realm;
}

function showPage() {
  const [, title, draw] = PAGES.find(([name]) => name === page.name) || PAGES[0];
  document.title = `${title} · wsnd`;
  nav.replaceChildren(...MENU.map(([name, text]) =>
    el('a', { href: href(name), 'aria-current': name === page.name && 'page' }, text)));
  showRealms();
  update(page.body, draw(page));
  main.replaceChildren(el('h1', {}, title), page.problem, page.outcome, page.body);
  main.focus();
}

function show(reasonForSignIn) {
  takeTokenFromAddress();
  dismissDialogs();
  page.close();
  page = new Page();
  header.hidden = !token();
  if (token()) {
    showPage();
    if (!latestStatus()) sample();
    return;
  }
  update(outage);
  main.replaceChildren(signInForm(reasonForSignIn));
  main.querySelector('input').focus();
}

async function sample() {
  try {
    const status = await sampleStatus();
    update(outage, status.realms.filter(({ problem }) => problem)
      .map(({ name, problem }) => `The realm ${name} takes no messages: ${problem}`).join('\n'));
    showRealms();
    page.onStatus();
  } catch (error) {
    update(outage, token() && `${error.message} What is shown may be out of date.`);
  }
}

async function keepSampling() {
  if (token()) await sample();
  setTimeout(keepSampling, SAMPLE_MS);
}

realms.addEventListener('change', () => {
  const name = MENU.some(([listed]) => listed === page.name) ? page.name : 'overview';
  location.assign(href(name, { realm: realms.value }));
});
document.querySelector('#sign-out').addEventListener('click', () => signOut());
addEventListener('hashchange', () => show());
addEventListener('session', event => show(event.detail));
show();
setTimeout(keepSampling, SAMPLE_MS);

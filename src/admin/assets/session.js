// The admin token, which lasts as long as the tab.
import { el } from './dom.js';
import { field, form } from './widgets.js';

const KEY = 'wsnd.token';

export const token = () => sessionStorage.getItem(KEY);

export function takeTokenFromAddress() {
  if (!location.hash.startsWith('#token=')) return;
  const given = location.hash.slice('#token='.length);
  history.replaceState(null, '', location.pathname);
  sessionStorage.setItem(KEY, new URLSearchParams(`t=${given.replace(/\+/g, '%2B')}`).get('t'));
}

// Later, because a page that is still being drawn may be the cause.
const announce = reason =>
  queueMicrotask(() => dispatchEvent(new CustomEvent('session', { detail: reason })));

export function signOut(reason) {
  if (!token()) return;
  sessionStorage.removeItem(KEY);
  announce(reason);
}

export function signInForm(reason) {
  const signIn = values => {
    sessionStorage.setItem(KEY, values.token.trim());
    announce();
  };
  return form('card stack sign-in', signIn,
    el('h1', {}, 'Sign in to wsnd'),
    el('p', { class: 'muted' }, 'The token is in ', el('code', {}, 'admin.token'),
      ' in the data folder. ', el('code', {}, 'wsnctl console'), ' prints a link that holds it.'),
    field('Token', { name: 'token', type: 'password', required: true }),
    reason && el('p', { class: 'bad', role: 'alert' }, reason),
    el('button', { class: 'primary' }, 'Sign in'));
}

// Calls to the admin API. A failure is an Error with the broker's own words.
import { signOut, token } from './session.js';

const PATIENCE_MS = 60000;

export const query = parameters =>
  new URLSearchParams(Object.entries(parameters).filter(([, value]) => value)).toString();

function refuseToken() {
  const reason = 'The broker did not accept that token.';
  signOut(reason);
  return new Error(reason);
}

export async function request(method, path, parameters = {}, xml = undefined) {
  // No other characters fit in a header.
  if (!/^[ -~]+$/.test(token())) throw refuseToken();
  const headers = { Authorization: `Bearer ${token()}` };
  if (xml) headers['Content-Type'] = 'application/xml; charset=utf-8';
  const response = await fetch(`${path}?${query(parameters)}`,
    { method, headers, body: xml, signal: AbortSignal.timeout(PATIENCE_MS) })
    .catch(() => { throw new Error('The broker does not answer.'); });
  if (response.ok) return response;
  if (response.status === 401) throw refuseToken();
  const { error, report = [] } = await response.json().catch(() => ({}));
  throw new Error([error || `The broker answered ${response.status}.`, ...report].join('\n'));
}

// `steps` make the path under /api.
export async function call(method, steps, parameters, xml) {
  const path = ['api', ...steps].map(encodeURIComponent).join('/');
  return (await request(method, path, parameters, xml)).json();
}

export const get = (steps, parameters) => call('GET', steps, parameters);

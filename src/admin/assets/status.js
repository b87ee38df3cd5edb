// Samples of the broker's status, taken on every page so that the charts have no gaps.
import { get } from './api.js';
import { duration } from './format.js';

const KEPT_MS = 10 * 60 * 1000;
let samples = [];
let clockOffsetMs = 0;

export async function sampleStatus() {
  const status = await get(['status']);
  const at = Date.parse(status.time);
  clockOffsetMs = at - Date.now();
  // Counters start again with the broker, and each node has its own.
  samples = samples.filter(sample =>
    sample.started === status.started && sample.at < at && sample.at > at - KEPT_MS);
  samples.push({ ...status, at });
  return status;
}

export const latestStatus = () => samples.at(-1);

// The figures of one realm, oldest first, each with its time `at`.
export const historyOf = realm => samples.flatMap(({ at, realms }) =>
  realms.filter(({ name }) => name === realm).map(figures => ({ ...figures, at })));

// By the broker's clock, which the browser's may not match.
export const age = time => time && duration((Date.now() + clockOffsetMs - Date.parse(time)) / 1000);

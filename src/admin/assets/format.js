// Numbers and times for people.

export const count = number => number === undefined ? '–' : number.toLocaleString('en');

export const short = number =>
  number.toLocaleString('en', { notation: 'compact', maximumFractionDigits: 1 });

export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? '' : 's'}`;

export function bytes(number) {
  if (number === undefined) return '–';
  const units = ['B', 'KiB', 'MiB', 'GiB', 'TiB'];
  const power = Math.min(Math.floor(Math.log2(Math.max(number, 1)) / 10), units.length - 1);
  return `${Number((number / 1024 ** power).toFixed(1))} ${units[power]}`;
}

export function duration(seconds) {
  const [size, unit] = [[86400, 'd'], [3600, 'h'], [60, 'min']]
    .find(([length]) => seconds >= 2 * length) || [1, 's'];
  return `${Math.max(Math.floor(seconds / size), 0)} ${unit}`;
}

// In UTC, as the broker's log is.
export const moment = time => time && `${time.slice(0, 10)} ${time.slice(11, 19)} UTC`;

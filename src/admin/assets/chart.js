// A line chart of the last minutes.
import { el, svg } from './dom.js';
import { duration, short } from './format.js';

const [WIDTH, HEIGHT, LEFT, TOP, BOTTOM] = [560, 170, 44, 8, 148];
const MIN_SPAN_MS = 30000;

// The next round number whose half is whole.
function ceiling(value) {
  const scale = 10 ** Math.floor(Math.log10(Math.max(value, 2)));
  return [2, 4, 6, 8, 10].map(step => step * scale).find(top => top >= value);
}

// A line is { name, tone, points }, and a point is [time in ms, value].
export function chart(title, lines) {
  const points = lines.flatMap(line => line.points);
  const times = points.map(([time]) => time);
  const end = Math.max(...times);
  const span = Math.max(end - Math.min(...times), MIN_SPAN_MS);
  const top = ceiling(Math.max(0, ...points.map(([, value]) => value)));
  const x = time => WIDTH - (WIDTH - LEFT) * (end - time) / span;
  const y = value => BOTTOM - (BOTTOM - TOP) * value / top;

  const label = (left, base, anchor, text) =>
    svg('text', { x: left, y: base, 'text-anchor': anchor }, text);
  const rule = value => [
    svg('line', { x1: LEFT, x2: WIDTH, y1: y(value), y2: y(value) }),
    label(LEFT - 8, y(value) + 4, 'end', short(value)),
  ];
  const curve = line => svg('polyline', {
    class: line.tone, points: line.points.map(([time, value]) => [x(time), y(value)]).join(' '),
  });
  const legend = line => el('span', { class: `badge ${line.tone}` },
    `${line.name} ${line.points.length > 0 ? short(line.points.at(-1)[1]) : '–'}`);

  return el('figure', { class: 'card' },
    el('figcaption', {}, el('strong', {}, title), lines.map(legend)),
    svg('svg', { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, 'aria-hidden': 'true' },
      [0, top / 2, top].map(rule), lines.map(curve),
      label(LEFT, HEIGHT - 4, 'start', `${duration(span / 1000)} ago`),
      label(WIDTH, HEIGHT - 4, 'end', 'now')));
}

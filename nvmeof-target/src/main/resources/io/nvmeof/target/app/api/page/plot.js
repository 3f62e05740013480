import { element, setText } from './dom.js';
import { clock } from './format.js';
import uPlot from './uplot.js';

const HEIGHT = 132;
const HALF_LABEL_WIDTH = 24;
const LETTER_WIDTH = 7;
const LABEL_GAP = 8;
const SHORTEST_SECONDS = 30;
const LONGEST_SECONDS = 180;
const FONT = '11px system-ui, sans-serif';

/** Looked up at every drawing, so that a plot follows a change between light and dark. */
const colorOf = (name) => () => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

/** Leaves out a label that the right edge would cut. */
function clockLabels(chart, ticks) {
  const fits = (seconds) => chart.valToPos(chart.scales.x.max, 'x') - chart.valToPos(seconds, 'x') > HALF_LABEL_WIDTH;
  return ticks.map((seconds) => (fits(seconds) ? clock(seconds) : ''));
}

/** A card that plots the last minutes of some series, below their latest values or the time and values under the pointer. */
export class Plot {
  #series;
  #format;
  #readouts;
  #time = element('time', { className: 'muted' });
  #data;
  #chart;

  /**
   * A series has the `key` of its values in a sample, a `label`, and the name of a `color` in the style sheet. `steps`
   * are the distances that ticks may have, if not round decimal ones.
   */
  constructor(parent, { title, series, format, leastTop, steps }) {
    this.#series = series;
    this.#format = format;
    this.#data = [[], ...series.map(() => [])];
    this.#readouts = series.map(({ key }) => element('dd', { id: `now-${key}` }, '–'));
    const legend = series.map(({ label, color }, index) => {
      const entry = element('div', {}, element('dt', {}, label), this.#readouts[index]);
      entry.style.setProperty('--series', `var(--${color})`);
      return entry;
    });
    const area = element('div', { role: 'img', ariaLabel: `Plot of ${title}` });
    const readouts = element('dl', { className: 'readouts' }, ...legend);
    const heading = element('header', {}, element('h2', {}, title), this.#time);
    parent.append(element('section', { className: 'card plot' }, heading, readouts, area));

    this.#chart = new uPlot(this.#options(leastTop, steps), this.#data, area);
    new ResizeObserver(() => this.#chart.setSize({ width: area.clientWidth, height: HEIGHT })).observe(area);
  }

  /** A value that the sample lacks leaves a gap. */
  add(seconds, sample) {
    const [times, ...lines] = this.#data;
    times.push(seconds);
    lines.forEach((line, index) => line.push(sample[this.#series[index].key] ?? null));
    while (times[0] < seconds - LONGEST_SECONDS) {
      this.#data.forEach((column) => column.shift());
    }
    this.#chart.setData(this.#data);
    this.#showReadouts(this.#chart.cursor.idx);
  }

  #showReadouts(pointedAt) {
    const seconds = this.#data[0][pointedAt];
    setText(this.#time, seconds === undefined ? '' : clock(seconds));
    this.#readouts.forEach((readout, index) => {
      const value = this.#data[index + 1].at(pointedAt ?? -1) ?? null;
      setText(readout, value === null ? '–' : this.#format(value));
    });
  }

  #options(leastTop, steps) {
    const axis = { stroke: colorOf('muted'), font: FONT, ticks: { show: false } };
    const lines = this.#series.map(({ color }) => ({
      stroke: colorOf(color),
      fill: () => `${colorOf(color)()}14`,
      width: 1.75,
      points: { show: false },
    }));
    return {
      width: 0,
      height: HEIGHT,
      padding: [12, 4, 0, 0],
      legend: { show: false },
      cursor: { y: false, drag: { x: false } },
      hooks: { setCursor: [(chart) => this.#showReadouts(chart.cursor.idx)] },
      series: [{}, ...lines],
      scales: {
        x: { range: () => this.#timeRange() },
        y: { range: (_chart, _least, most) => [0, Math.max(leastTop, 1.1 * most)] },
      },
      axes: [
        { ...axis, size: 26, space: 70, grid: { show: false }, values: clockLabels },
        {
          ...axis,
          ...(steps && { incrs: steps }),
          size: (_, labels) => LABEL_GAP + LETTER_WIDTH * Math.max(0, ...(labels ?? []).map(({ length }) => length)),
          space: 26,
          grid: { stroke: colorOf('line'), width: 1 },
          values: (_, ticks) => ticks.map((tick) => (tick === 0 ? '0' : this.#format(tick))),
        },
      ],
    };
  }

  #timeRange() {
    const [times] = this.#data;
    const last = times.at(-1) ?? Date.now() / 1000;
    return [Math.min(times[0] ?? last, last - SHORTEST_SECONDS), last];
  }
}

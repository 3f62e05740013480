import { element, setText } from './dom.js';
import uPlot from './uplot.js';

const HEIGHT = 150;
const HALF_LABEL_WIDTH = 24;
const SHORTEST_SECONDS = 30;
const LONGEST_SECONDS = 180;
const FONT = '11px system-ui, sans-serif';

/** Looked up at every drawing, so that a plot follows a change between light and dark. */
const colorOf = (name) => () => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

/** Leaves out a label that the right edge would cut. */
function clockLabels(chart, ticks) {
  const fits = (seconds) => chart.valToPos(chart.scales.x.max, 'x') - chart.valToPos(seconds, 'x') > HALF_LABEL_WIDTH;
  return ticks.map((seconds) => (fits(seconds) ? new Date(seconds * 1000).toLocaleTimeString('en-GB') : ''));
}

/** A card that plots the last minutes of some series, below their latest values or those under the pointer. */
export class Plot {
  #series;
  #format;
  #readouts;
  #data;
  #chart;

  /** A series has the `key` of its values in a sample, a `label`, and the name of a `color` in the style sheet. */
  constructor(parent, { title, series, format, leastTop }) {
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
    parent.append(element('section', { className: 'card plot' }, element('h2', {}, title), readouts, area));

    this.#chart = new uPlot(this.#options(leastTop), this.#data, area);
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
    this.#readouts.forEach((readout, index) => {
      const value = this.#data[index + 1].at(pointedAt ?? -1) ?? null;
      setText(readout, value === null ? '–' : this.#format(value));
    });
  }

  #options(leastTop) {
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
          size: 62,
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

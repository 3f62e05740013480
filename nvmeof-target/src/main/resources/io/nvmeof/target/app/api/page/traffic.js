// The four plots.

import { byId } from './dom.js';
import { latency, rate, throughput } from './format.js';
import { Plot } from './plot.js';
import { namespaceKey, ratesBetween } from './rates.js';
import { events, target } from './target.js';

/** A reading that a control asked for may follow the last too closely to give a rate. */
const SHORTEST_SAMPLE_MS = 500;

const plots = [
  {
    title: 'IOPS',
    format: rate,
    leastTop: 10,
    series: [
      { key: 'reads', label: 'Read', color: 'blue' },
      { key: 'writes', label: 'Write', color: 'teal' },
      { key: 'failed-commands', label: 'Failed', color: 'red' },
    ],
  },
  {
    title: 'Throughput',
    format: throughput,
    leastTop: 2 ** 17,
    steps: Array.from({ length: 40 }, (_, power) => 2 ** power),
    series: [
      { key: 'read-bytes', label: 'Read', color: 'blue' },
      { key: 'written-bytes', label: 'Write', color: 'teal' },
    ],
  },
  {
    title: 'Latency in the target',
    format: latency,
    leastTop: 1e4,
    series: [
      { key: 'mean-ns', label: 'Mean', color: 'blue' },
      { key: 'p99-ns', label: 'p99 at most', color: 'violet' },
    ],
  },
  {
    title: 'RDMA events a second',
    format: rate,
    leastTop: 10,
    series: [
      { key: 'retransmits', label: 'Retransmits', color: 'amber' },
      { key: 'pause-frames', label: 'Pauses', color: 'violet' },
      { key: 'rnr-naks', label: 'RNR NAKs', color: 'teal' },
    ],
  },
].map((description) => new Plot(byId('traffic'), description));

let previous = null;
let iopsByNamespace = new Map();

export const iopsOf = (disk) => iopsByNamespace.get(namespaceKey(disk)) ?? 0;

function plot(rates) {
  iopsByNamespace = rates.iopsByNamespace ?? new Map();
  plots.forEach((each) => each.add(Date.now() / 1000, rates));
}

/** Breaks the lines, for a time about which nothing is known. */
export function showGap() {
  previous = null;
  plot({});
}

events.addEventListener('restart', showGap);

export function showTraffic() {
  const reading = target.statistics;
  if (previous === null) {
    previous = reading;
  } else if (reading['uptime-ms'] - previous['uptime-ms'] >= SHORTEST_SAMPLE_MS) {
    plot(ratesBetween(previous, reading));
    previous = reading;
  }
}

// The four plots.

import { byId } from './dom.js';
import { duration, rate, throughput } from './format.js';
import { Plot } from './plot.js';
import { ratesBetween } from './rates.js';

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
    leastTop: 1e5,
    series: [
      { key: 'read-bytes', label: 'Read', color: 'blue' },
      { key: 'written-bytes', label: 'Write', color: 'teal' },
    ],
  },
  {
    title: 'Latency in the target',
    format: duration,
    leastTop: 1e4,
    series: [
      { key: 'mean-ns', label: 'Mean', color: 'blue' },
      { key: 'p99-ns', label: '99 % below', color: 'violet' },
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
].map((description) => new Plot(byId('plots'), description));

let previous = null;

/** Takes a reading of the statistics, or null if there is none. Returns the IOPS of each namespace that has had any. */
export function showTraffic(reading) {
  const follows = previous !== null && reading !== null && reading['uptime-ms'] > previous['uptime-ms'];
  const rates = follows ? ratesBetween(previous, reading) : {};
  previous = reading;
  plots.forEach((plot) => plot.add(Date.now() / 1000, rates));
  return rates.iopsByNamespace ?? new Map();
}

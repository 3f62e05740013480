// Turns two readings of the target's counters into what happened between them.

const NAMESPACE_COUNTERS = ['reads', 'writes', 'read-bytes', 'written-bytes'];
const TARGET_COUNTERS = ['failed-commands', 'retransmits', 'rnr-naks', 'pause-frames'];

export const namespaceKey = ({ subsystem, nsid }) => `${nsid} ${subsystem}`;

/** A counter falls when its namespace or port is replaced. */
const growth = (before, after) => Math.max(0, after - before);

/** Has each counter's rate a second under its name, `mean-ns` and `p99-ns`, and a map `iopsByNamespace`. */
export function ratesBetween(before, after) {
  const seconds = (after['uptime-ms'] - before['uptime-ms']) / 1000;
  const rates = { ...latencyBetween(before.latency, after.latency), iopsByNamespace: new Map() };
  for (const name of TARGET_COUNTERS) {
    rates[name] = growth(before[name], after[name]) / seconds;
  }
  for (const name of NAMESPACE_COUNTERS) {
    rates[name] = 0;
  }
  const earlier = new Map(before.namespaces.map((namespace) => [namespaceKey(namespace), namespace]));
  for (const namespace of after.namespaces) {
    const key = namespaceKey(namespace);
    const rateOf = (name) => growth(earlier.get(key)?.[name] ?? 0, namespace[name]) / seconds;
    for (const name of NAMESPACE_COUNTERS) {
      rates[name] += rateOf(name);
    }
    rates.iopsByNamespace.set(key, rateOf('reads') + rateOf('writes'));
  }
  return rates;
}

/** The percentile is the upper bound of its bucket. With no command there is no latency. */
function latencyBetween(before, after) {
  const buckets = after.buckets.map((count, index) => growth(before.buckets[index], count));
  const commands = buckets.reduce((sum, count) => sum + count, 0);
  if (commands === 0) {
    return {};
  }
  let bucket = 0;
  for (let covered = buckets[0]; covered < 0.99 * commands; covered += buckets[bucket]) {
    bucket++;
  }
  return {
    'mean-ns': growth(before['total-ns'], after['total-ns']) / commands,
    'p99-ns': after['first-bound-ns'] * 2 ** bucket,
  };
}

// Turns two readings of the live fabric into what happened between them.

const NS_PER_SECOND = 1e9;
const LINK_COUNTERS = ['sent-bytes', 'paused-ns', 'marks', 'drops'];

export const linkKey = ({ from, to }) => JSON.stringify([from, to]);

const setupOf = (fabric) => JSON.stringify([fabric.variant, fabric.settings, fabric.links.length]);

/** A new variant or setting starts the model's clock and its counters anew. */
function isSameRun(before, after) {
  return setupOf(before) === setupOf(after)
    && before['model-ns'] <= after['model-ns']
    && after.links.every((link, index) => LINK_COUNTERS.every((name) => before.links[index][name] <= link[name]));
}

/**
 * Gives each link its `load` and `paused` as shares, and `marksPerSecond` and `dropsPerSecond` by the real clock. Each
 * workload gets `bitsPerSecond` by the model's clock, and `lostShare` is the real time that the model failed to use.
 * With no earlier reading of this run, they cover the run so far.
 */
export function fabricRates(before, after) {
  const earlier = before && isSameRun(before, after) ? before : null;
  const elapsedNs = after['model-ns'] - (earlier?.['model-ns'] ?? 0);
  // The counters begin with the simulated hosts' handshakes, which make no rate while no time has passed.
  const modelNs = elapsedNs || Infinity;
  const lostNs = Math.max(0, after['behind-ns'] - (before ?? after)['behind-ns']);
  const realNs = modelNs * after['time-scale'] + lostNs;
  const bitsPerSecond = (bytes) => bytes * 8 * NS_PER_SECOND / modelNs;

  const links = after.links.map((link, index) => {
    const growth = (name) => link[name] - (earlier?.links[index][name] ?? 0);
    return {
      ...link,
      load: Math.min(1, bitsPerSecond(growth('sent-bytes')) / link.rate),
      paused: Math.min(1, growth('paused-ns') / modelNs),
      marksPerSecond: growth('marks') * NS_PER_SECOND / realNs,
      dropsPerSecond: growth('drops') * NS_PER_SECOND / realNs,
    };
  });
  const workloads = after.workloads.map((workload, index) => {
    const bytes = Math.max(0, workload.bytes - (earlier?.workloads[index].bytes ?? 0));
    return { ...workload, bitsPerSecond: bitsPerSecond(bytes) };
  });
  return { links, workloads, lostShare: lostNs / realNs, standsStill: earlier !== null && elapsedNs === 0 };
}

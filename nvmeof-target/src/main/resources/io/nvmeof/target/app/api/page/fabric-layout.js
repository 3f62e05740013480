// Chooses which nodes of the fabric to draw, and sorts them into tiers by their distance from the real target.

const MAX_NODES = 80;
const DEEP_QUEUE_BYTES = 256 * 1024;

/** What is drawn already stays until something is this much busier, so that the drawing keeps still. */
const HEAD_START = 2;

/** Trouble counts for more than load. */
export function busyness(link) {
  const trouble = link.paused + Math.min(1, link['queue-bytes'] / DEEP_QUEUE_BYTES) + Math.sign(link.marksPerSecond);
  return (link.up ? 0 : 100) + 20 * Math.sign(link.dropsPerSecond) + 4 * trouble + link.load;
}

/** Maps each name to `{node, tier, parent}`. A node comes after its parent, and beside its siblings. */
function spanningTree(nodes, links) {
  const byName = new Map(nodes.map((node) => [node.name, node]));
  const outgoing = Map.groupBy(links, (link) => link.from);
  const tree = new Map();
  for (const root of [nodes.find((node) => node.real && node.kind === 'target'), ...nodes]) {
    const queue = tree.has(root.name) ? [] : [{ node: root, tier: 0, parent: null }];
    queue.forEach((place) => tree.set(root.name, place));
    for (const parent of queue) {
      for (const { to } of (outgoing.get(parent.node.name) ?? []).filter((link) => !tree.has(link.to))) {
        const node = byName.get(to);
        // The adapters on the root's own switch stand beside the root.
        const tier = parent.tier === 1 && node.kind !== 'switch' ? 0 : parent.tier + 1;
        tree.set(to, { node, tier, parent });
        queue.push(tree.get(to));
      }
    }
  }
  return tree;
}

/**
 * Returns the `links` to draw, and `tiers` of at most `room` nodes each. If not all fit, it takes the real ends, the
 * storms and then the busiest links, each with its way to the real target. `drawn` has the names chosen last time.
 */
export function chooseParts(nodes, links, room, drawn) {
  const tree = spanningTree(nodes, links);
  const chosen = new Set();
  const counts = [];

  function chooseIfRoom(...names) {
    const added = new Set();
    for (const name of names) {
      for (let place = tree.get(name); place && !chosen.has(place); place = place.parent) {
        added.add(place);
      }
    }
    const byTier = [...Map.groupBy(added, (place) => place.tier)];
    const fits = byTier.every(([tier, places]) => (counts[tier] ?? 0) + places.length <= room);
    if (fits && chosen.size + added.size <= MAX_NODES) {
      for (const place of added) {
        chosen.add(place);
        counts[place.tier] = (counts[place.tier] ?? 0) + 1;
      }
    }
  }

  nodes.filter((node) => node.real || node.storming).forEach((node) => chooseIfRoom(node.name));
  const places = [...tree.values()];
  const allFit = places.length <= MAX_NODES
    && [...Map.groupBy(places, (place) => place.tier).values()].every((tier) => tier.length <= room);
  const wanted = new Set(links.filter((link) => allFit || busyness(link) > 0));
  const claimOf = (link) => busyness(link) * (drawn.has(link.from) && drawn.has(link.to) ? HEAD_START : 1);
  [...wanted]
    .map((link) => ({ link, claim: claimOf(link) }))
    .sort((first, second) => second.claim - first.claim)
    .forEach(({ link }) => chooseIfRoom(link.from, link.to));

  const leadsToRoot = (from, to) => from.parent === to || to.parent === from;
  return {
    tiers: counts.map((_, tier) => {
      return places.filter((place) => place.tier === tier && chosen.has(place)).map(({ node }) => node);
    }),
    links: links.filter((link) => {
      const [from, to] = [tree.get(link.from), tree.get(link.to)];
      return chosen.has(from) && chosen.has(to) && (wanted.has(link) || leadsToRoot(from, to));
    }),
  };
}

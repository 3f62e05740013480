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
 * Returns a list of nodes for each tier, at most `room` long. The real ends and the storms come first, and then the
 * busiest links, each with its way to the real target. `drawn` has the names that were chosen last time.
 */
export function chooseTiers(nodes, links, room, drawn) {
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
  const claimOf = (link) => (busyness(link) + 0.01) * (drawn.has(link.from) && drawn.has(link.to) ? HEAD_START : 1);
  links
    .map((link) => ({ link, claim: claimOf(link) }))
    .sort((first, second) => second.claim - first.claim)
    .forEach(({ link }) => chooseIfRoom(link.from, link.to));

  const places = [...tree.values()].filter((place) => chosen.has(place));
  return counts.map((_, tier) => places.filter((place) => place.tier === tier).map(({ node }) => node));
}

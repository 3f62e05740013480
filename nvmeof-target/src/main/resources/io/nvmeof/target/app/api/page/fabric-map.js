// Draws the fabric: a row for each tier, and an arrow for each direction of each link. A unit is a pixel at any width.

import { svgElement } from './dom.js';
import { busyness, chooseParts } from './fabric-layout.js';
import { percent, printable, shortSize, whole } from './format.js';

const MIN_COLUMN = 64;
const MAX_COLUMNS = 12;
const MAX_NODE_WIDTH = 120;
const NODE_HEIGHT = 34;
const TIER_PITCH = 136;
const MARGIN = 3;
const LINE_HEIGHT = 13;
const LANE_OFFSET = 6;
const ARROW_LENGTH = 9;
const MAX_EXTRA_STROKE = 4;

/** How far a link within a tier sags. */
const SAG = 70;

/** Where a label may stand, as shares of the way from the link's less crowded end. */
const LABEL_STOPS = [0.26, 0.36, 0.5, 0.62, 0.74, 0.16, 0.84];

const ruler = new OffscreenCanvas(1, 1).getContext('2d');
const widthOf = (text) => ruler.measureText(text).width;
ruler.font = '11px system-ui, sans-serif';

let drawn = new Set();

/** Cuts out the middle, since names tend to differ at their ends. */
function fitted(text, width) {
  const letters = [...text];
  let shown = text;
  for (let kept = Math.min(letters.length >> 1, 12); kept > 0 && widthOf(shown) > width; kept--) {
    shown = [...letters.slice(0, kept), '…', ...letters.slice(-kept)].join('');
  }
  return shown;
}

function textLines(lines, x, middleY) {
  return lines.map((line, index) => {
    return svgElement('text', { x, y: middleY + (index - (lines.length - 1) / 2) * LINE_HEIGHT }, line);
  });
}

function box({ x, y, width, height }, rx) {
  return svgElement('rect', { x: x - width / 2, y: y - height / 2, width, height, rx });
}

function drawNode(spot) {
  const { name, kind, real, storming } = spot.node;
  const role = real ? `real ${kind}` : kind;
  const room = spot.width - 2 * MARGIN;
  const shortRole = real && widthOf(role) > room ? 'real' : role;
  const lines = [fitted(printable(name), room), storming ? 'STORM' : shortRole];
  return svgElement(
    'g',
    { class: `node ${kind}${real ? ' real' : ''}${storming ? ' storming' : ''}` },
    svgElement('title', {}, `${printable(name)}, a ${role}`),
    box(spot, kind === 'switch' ? 2 : 9),
    ...textLines(lines, spot.x, spot.y),
  );
}

/** Returns the point at each share of the way. Links meet a node at different places, and keep to their right. */
function courseOf(from, to) {
  const down = Math.sign(to.y - from.y);
  const rightward = Math.sign(to.x - from.x);
  const endAt = (spot, other, side) => ({
    x: spot.x + Math.tanh((other.x - spot.x) / 200) * (spot.width / 2 - LANE_OFFSET) - down * LANE_OFFSET,
    y: spot.y + side * (NODE_HEIGHT / 2 + 1),
  });
  const start = endAt(from, to, down || 1);
  const end = endAt(to, from, -down || 1);
  // On a slope, a sideways offset alone would let the two directions touch.
  const bow = (down === 0 ? SAG : 0) + rightward * 2 * LANE_OFFSET;
  return (share) => ({
    x: start.x + (end.x - start.x) * share,
    y: start.y + (end.y - start.y) * share + 2 * share * (1 - share) * bow,
  });
}

function stateOf(link) {
  if (!link.up) {
    return 'down';
  }
  return link.paused > 0 ? 'paused' : 'flowing';
}

function drawArrow({ link, course }) {
  const [start, middle, near, end] = [0, 0.5, 0.95, 1].map(course);
  const bend = { x: 2 * middle.x - (start.x + end.x) / 2, y: 2 * middle.y - (start.y + end.y) / 2 };
  const degrees = Math.atan2(end.y - near.y, end.x - near.x) * 180 / Math.PI;
  return svgElement(
    'g',
    { class: `lane ${stateOf(link)}` },
    svgElement('title', {}, printable([`${link.from} → ${link.to}`, ...factsOf(link)].join(', '))),
    svgElement('path', {
      'd': `M${start.x},${start.y} Q${bend.x},${bend.y} ${end.x},${end.y}`,
      'stroke-width': 1.25 + MAX_EXTRA_STROKE * link.load,
    }),
    svgElement('polygon', {
      points: `2,0 ${-ARROW_LENGTH},-5.5 ${-ARROW_LENGTH},5.5`,
      transform: `translate(${end.x} ${end.y}) rotate(${degrees})`,
    }),
  );
}

const perSecond = (count) => `${count < 1 ? '<1' : whole(count)}/s`;

function factsOf(link) {
  return [
    !link.up && 'down',
    link['queue-bytes'] > 0 && shortSize(link['queue-bytes']),
    link.paused > 0 && `‖ ${percent(link.paused)}`,
    link.marksPerSecond > 0 && `◆ ${perSecond(link.marksPerSecond)}`,
    link.dropsPerSecond > 0 && `× ${perSecond(link.dropsPerSecond)}`,
  ].filter(Boolean);
}

function arrowOf(from, to) {
  if (from.y === to.y) {
    return from.x < to.x ? '→' : '←';
  }
  return from.y < to.y ? '↓' : '↑';
}

function overlap(first, second) {
  return 2 * Math.abs(first.x - second.x) < first.width + second.width
    && 2 * Math.abs(first.y - second.y) < first.height + second.height;
}

/** Adds its place to `taken`. A label that finds no room is left out, and the table has its figures. */
function drawLabel({ link, from, to, course }, taken, mapWidth) {
  const lines = factsOf(link);
  if (lines.length === 0) {
    return [];
  }
  lines[0] = `${arrowOf(from, to)} ${lines[0]}`;
  const width = Math.max(...lines.map(widthOf)) + 8;
  const height = lines.length * LINE_HEIGHT + 4;
  const place = LABEL_STOPS
    .map((stop) => course(from.lanes <= to.lanes ? stop : 1 - stop))
    .map(({ x, y }) => ({ x: Math.min(Math.max(x, width / 2 + 1), mapWidth - width / 2 - 1), y, width, height }))
    .find((candidate) => !taken.some((other) => overlap(candidate, other)));
  if (!place) {
    return [];
  }
  taken.push(place);
  const tone = link.dropsPerSecond > 0 ? 'down' : stateOf(link);
  return svgElement('g', { class: `label ${tone}` }, box(place, 4), ...textLines(lines, place.x, place.y));
}

/** Fills an SVG element, and returns the number of nodes and the links that it has drawn. */
export function drawMap(map, nodes, links) {
  const { width } = map.getBoundingClientRect();
  const parts = chooseParts(nodes, links, Math.min(MAX_COLUMNS, Math.floor(width / MIN_COLUMN)), drawn);
  const spots = new Map();
  parts.tiers.forEach((tier, row) => tier.forEach((node, column) => {
    const pitch = width / tier.length;
    const size = { width: Math.min(MAX_NODE_WIDTH, pitch - 2 * MARGIN), height: NODE_HEIGHT };
    const y = MARGIN + NODE_HEIGHT / 2 + row * TIER_PITCH;
    spots.set(node.name, { node, x: (column + 0.5) * pitch, y, ...size, lanes: 0 });
  }));
  drawn = new Set(spots.keys());

  const lanes = parts.links
    .toSorted((first, second) => busyness(second) - busyness(first))
    .map((link) => {
      const [from, to] = [spots.get(link.from), spots.get(link.to)];
      from.lanes++;
      return { link, from, to, course: courseOf(from, to) };
    });
  const taken = [...spots.values()];
  const labels = lanes.flatMap((lane) => drawLabel(lane, taken, width));
  const bottoms = [...taken.map(({ y, height }) => y + height / 2), ...lanes.map(({ course }) => course(0.5).y)];
  map.setAttribute('height', Math.max(0, ...bottoms) + MARGIN);
  map.replaceChildren(...lanes.toReversed().map(drawArrow), ...[...spots.values()].map(drawNode), ...labels);
  return { nodeCount: spots.size, links: new Set(parts.links) };
}

// Draws a lane for each machine. Its middle line is the server's tick: a client predicts above
// that, and confirms below it.

const [IN_MATCH, SERVING, PARTITIONED, HELD, STALLED] = [1, 2, 4, 8, 16];
const [LANE_HEIGHT, LANE_MIDDLE, LANE_REACH] = [56, 32, 17];
const LIFECYCLE = ['Shown', 'Hidden', 'Forgotten'];
/** @type {[bit: number, name: string][]} */
const FAULTS = [[PARTITIONED, 'partitioned'], [HELD, 'held'], [STALLED, 'stalled']];

/**
 * @typedef {object} Track
 * @property {Lane} lane
 * @property {number[]} confirmed
 * @property {number[]} behind How far the server is ahead of that.
 * @property {Timeline['actions']} actions
 * @property {boolean} isBad
 */

/**
 * @param {Track} track
 * @param {number} column
 */
function predictedAt(track, column) {
  return (track.confirmed[column] + track.lane.lead[column]) >>> 0;
}

/**
 * @param {Timeline} line
 * @returns {Track[]}
 */
function unpackTracks(line) {
  const ticks = line.lanes.map((lane) => {
    let tick = 0;
    return lane.advance.map((step) => (tick = (tick + step) >>> 0));
  });
  // Of several servers, a client's own is taken to be the one whose tick is nearest.
  const behind = (/** @type {number} */ tick, /** @type {number} */ column) => line.lanes
    .flatMap((lane, index) => (lane.state[column] & SERVING ? (ticks[index][column] - tick) | 0 : []))
    .sort((a, b) => Math.abs(a) - Math.abs(b))[0] ?? 0;
  return line.lanes.map((lane, index) => ({
    lane,
    confirmed: ticks[index],
    behind: ticks[index].map(behind),
    actions: line.actions.filter((action) => action[1] === index),
    isBad: lane.name === line.finding?.machine,
  }));
}

/**
 * A path of what `draw` gives for each column.
 * @param {string} sort
 * @param {number[]} values
 * @param {(value: number, column: number) => string | 0} draw
 */
function columnPath(sort, values, draw) {
  const path = values.map((value, column) => draw(value, column) || '').join('');
  return path && svg('path', { class: sort, d: path });
}

/**
 * @param {number} column
 * @param {number} top
 * @param {number} bottom
 */
function slab(column, top, bottom) {
  return `M${column} ${top.toFixed(1)}h1V${bottom.toFixed(1)}h-1z`;
}

/**
 * @param {Track} track
 * @param {number} reachTicks How many ticks lie between the middle line and an edge.
 */
function laneMarks(track, reachTicks) {
  const { lane, behind } = track;
  const level = (/** @type {number} */ ticks) =>
    LANE_MIDDLE - Math.max(-1, Math.min(1, ticks / reachTicks)) * LANE_REACH;
  const top = (/** @type {number} */ column) => level(lane.lead[column] - behind[column]);
  const bottom = (/** @type {number} */ column) => level(-behind[column]);
  const dots = (/** @type {string} */ sort, /** @type {number[]} */ columns, y = 0) =>
    columns.length &&
    svg('path', { class: `dot ${sort}`, d: columns.map((at) => `M${at + 0.5} ${y}h.001`).join('') });
  const isDense = lane.rollbacks.filter(Boolean).length > 150;
  return [
    ...FAULTS.map(([bit, name]) =>
      columnPath(name, lane.state, (state, at) => state & bit && slab(at, 0, LANE_HEIGHT))),
    columnPath('middle', lane.state, (state, at) =>
      state & IN_MATCH && slab(at, LANE_MIDDLE - 0.5, LANE_MIDDLE + 0.5)),
    columnPath('predicted', lane.state, (state, at) =>
      state & IN_MATCH && lane.lead[at] && slab(at, top(at), bottom(at))),
    columnPath('confirmed', lane.state, (state, at) =>
      state & IN_MATCH && slab(at, bottom(at) - 1, bottom(at) + 1)),
    columnPath(isDense ? 'rollback dense' : 'rollback', lane.depth, (depth, at) => lane.rollbacks[at] &&
      `M${at + 0.5} ${top(at)}V${Math.min(bottom(at), level(lane.lead[at] - behind[at] - depth))}`),
    columnPath('lost', lane.lost, (lost, at) => lost && `M${at + 0.5} ${LANE_HEIGHT}v-5`),
    dots('action', track.actions.map(([at]) => at), LANE_MIDDLE),
    ...LIFECYCLE.map((kind, row) => dots(kind.toLowerCase(),
      lane.events.filter((entry) => entry[1] === kind).map(([at]) => at), 4 + row * 4)),
  ];
}

/**
 * What happened to a machine in a column.
 * @param {Track} track
 * @param {number} column
 */
function happenings({ lane, actions }, column) {
  return [
    ...actions.filter(([at]) => at === column).map(([, , kind]) => kind),
    ...FAULTS.filter(([bit]) => lane.state[column] & bit).map(([, name]) => name),
    lane.rollbacks[column] && `rolled back ${count(lane.depth[column], 'tick')}`,
    lane.lost[column] && `lost ${count(lane.lost[column], 'packet')}`,
    ...lane.events.filter(([at]) => at === column).map(([, kind, times, entity, handler]) =>
      `${kind} entity ${entity} (${handler})${times > 1 ? ` and ${times - 1} more` : ''}`),
  ].filter(Boolean).join(', ');
}

/**
 * The bytes that all the lanes' machines sent in a second, over the last quarter of one.
 * @param {Timeline} line
 */
function bandwidthOf(line) {
  const span = Math.ceil(250000 / line.column_us);
  const sent = Array.from({ length: line.columns }, (_, at) =>
    line.lanes.reduce((sum, lane) => sum + lane.sent[at], 0));
  return sent.map((_, at) => sent.slice(Math.max(0, at - span + 1), at + 1)
    .reduce((sum, bytes) => sum + bytes) * 1e6 / (span * line.column_us));
}

/**
 * @typedef {object} LaneRow
 * @property {HTMLElement} element
 * @property {SVGSVGElement} plot
 * @property {(column: number) => void} show
 */

/**
 * @param {string} sort
 * @param {string} name
 * @param {Child[]} marks
 * @param {(column: number) => string} readingAt
 * @returns {LaneRow}
 */
function laneRow(sort, name, marks, readingAt) {
  const reading = html('span', 'reading');
  const plot = svg('svg', { preserveAspectRatio: 'none', 'aria-hidden': 'true' }, marks);
  return {
    element: html('div', `lane ${sort}`,
      html('div', 'label', html('b', { title: name }, name), reading), plot),
    plot,
    show: (column) => reading.replaceChildren(readingAt(column)),
  };
}

/**
 * @param {Timeline} line
 * @param {Track[]} tracks
 */
function laneRows(line, tracks) {
  const reaches = tracks.flatMap(({ lane, behind }) => behind.flatMap((ticks, at) =>
    (lane.state[at] & IN_MATCH ? Math.max(ticks, lane.lead[at] - ticks) : []))).sort((a, b) => a - b);
  const reachTicks = Math.max(2, reaches[Math.floor(reaches.length * 0.95)] ?? 0);
  const rows = tracks.map((track) => {
    const { lane } = track;
    const isPlain = !lane.lead.some(Boolean) && !lane.events.length;
    return laneRow(`${isPlain ? 'low' : ''} ${track.isBad ? 'bad' : ''}`, lane.name,
      laneMarks(track, reachTicks), (at) => (!(lane.state[at] & IN_MATCH) ? 'not in a match'
        : isPlain ? `tick ${track.confirmed[at]}`
          : `confirmed ${track.confirmed[at]}\npredicted ${predictedAt(track, at)}`));
  });
  if (line.rerun) {
    const rates = bandwidthOf(line);
    const most = Math.max(1, ...rates);
    const area = columnPath('bandwidth', rates, (bytes, at) =>
      bytes && slab(at, LANE_HEIGHT * (1 - 0.85 * bytes / most), LANE_HEIGHT));
    rows.push(laneRow('low total', 'Bandwidth', [area], (at) => rate(rates[at])));
  }
  return rows;
}

/** @param {Timeline} line */
function laneLegend(line) {
  /** @type {[string, string][]} */
  const keys = [['confirmed', 'confirmed'], ['predicted', 'predicted'], ['rollback', 'rollback']];
  if (line.rerun) {
    keys.push(['lost', 'lost packet']);
  }
  for (const [bit, name] of FAULTS) {
    if (line.lanes.some((lane) => lane.state.some((state) => state & bit))) {
      keys.push([name, name]);
    }
  }
  for (const kind of LIFECYCLE) {
    if (line.lanes.some((lane) => lane.events.some((entry) => entry[1] === kind))) {
      keys.push([`dot ${kind.toLowerCase()}`, kind]);
    }
  }
  return legend(line.actions.length ? [...keys, ['dot action', 'action']] : keys);
}

// Shows what one machine drew. The world's y points up, and the screen's down.

const [CIRCLE, RECT, LINE, TEXT, TRIANGLE, ON_SCREEN] = [1, 2, 3, 4, 5, 8];
const [SCREEN_WIDTH, SCREEN_HEIGHT] = [1280, 720];

/** @typedef {{column: number, camera: Shape, shapes: Shape[]}} Frame */
/** @typedef {[left: number, top: number, right: number, bottom: number]} Box */

/**
 * @param {Lane} lane
 * @returns {Frame[]}
 */
function unpackFrames(lane) {
  /** @type {Shape[]} */
  let before = [];
  return (lane.frames ?? []).map(([column, ...items]) => {
    before = items.map((item) => (typeof item === 'number' ? before[item] : item));
    return { column, camera: before[0], shapes: before.slice(1) };
  });
}

/**
 * The points that a shape reaches to.
 * @param {Shape} shape
 */
function cornersOf([kind, , x, y, a, b, c, d]) {
  switch (kind % ON_SCREEN) {
    case CIRCLE: return [[x - a, y - a], [x + a, y + a]];
    case RECT: return [[x - a / 2, y - b / 2], [x + a / 2, y + b / 2]];
    case LINE: return [[x, y], [a, b]];
    case TRIANGLE: return [[x, y], [a, b], [c, d]];
    default: return [[x, y]];
  }
}

/**
 * A camera that takes in all that was ever drawn in the world.
 * @param {Frame[]} frames
 * @returns {Shape}
 */
function overview(frames) {
  /** @type {Box} */
  let box = [Infinity, Infinity, -Infinity, -Infinity];
  for (const shape of new Set(frames.flatMap((frame) => frame.shapes))) {
    for (const [x, y] of shape[0] < ON_SCREEN ? cornersOf(shape) : []) {
      box = [Math.min(box[0], x), Math.min(box[1], y), Math.max(box[2], x), Math.max(box[3], y)];
    }
  }
  const height = Math.max(box[3] - box[1], (box[2] - box[0]) * SCREEN_HEIGHT / SCREEN_WIDTH);
  return height > 0 ? [(box[0] + box[2]) / 2, (box[1] + box[3]) / 2, height * 1.05] : [0, 0, 10];
}

/**
 * @param {Shape} shape
 * @param {string[]} colours
 * @param {Shape} camera
 */
function drawShape([kind, colour, x, y, a, b, c, d], colours, [centreX, centreY, height]) {
  const inWorld = kind < ON_SCREEN;
  const scale = inWorld ? SCREEN_HEIGHT / height : 1;
  const across = (/** @type {number} */ at) =>
    (inWorld ? SCREEN_WIDTH / 2 + (at - centreX) * scale : at);
  const down = (/** @type {number} */ at) =>
    (inWorld ? SCREEN_HEIGHT / 2 - (at - centreY) * scale : at);
  const fill = colours[colour];
  switch (kind % ON_SCREEN) {
    case CIRCLE: return svg('circle', { cx: across(x), cy: down(y), r: Math.abs(a * scale), fill });
    case RECT: {
      const [width, tall] = [Math.abs(a * scale), Math.abs(b * scale)];
      return svg('rect',
        { x: across(x) - width / 2, y: down(y) - tall / 2, width, height: tall, fill });
    }
    case LINE: return svg('path', {
      d: `M${across(x)} ${down(y)}L${across(a)} ${down(b)}`, stroke: fill,
      'stroke-width': Math.abs(c * scale),
    });
    case TEXT: return svg('text',
      { x: across(x), y: down(y), 'font-size': Math.abs(a * scale), fill }, String(b));
    default: return svg('path',
      { d: `M${across(x)} ${down(y)}L${across(a)} ${down(b)} ${across(c)} ${down(d)}z`, fill });
  }
}

/**
 * Faint lines that are fixed in the world, so that a camera's movement shows.
 * @param {Shape} camera
 */
function worldGrid([centreX, centreY, height]) {
  const scale = SCREEN_HEIGHT / height;
  const gap = 2 ** Math.round(Math.log2(height / 6)) * scale;
  let path = '';
  for (let x = (SCREEN_WIDTH / 2 - centreX * scale) % gap; x < SCREEN_WIDTH; x += gap) {
    path += `M${x} 0V${SCREEN_HEIGHT}`;
  }
  for (let y = (SCREEN_HEIGHT / 2 + centreY * scale) % gap; y < SCREEN_HEIGHT; y += gap) {
    path += `M0 ${y}H${SCREEN_WIDTH}`;
  }
  return svg('path', { class: 'world-grid', d: path });
}

/**
 * @param {Timeline} line
 * @param {Track[]} tracks
 * @returns {{element: Element, show: (column: number, whole: boolean) => void} | null}
 */
function screens(line, tracks) {
  /** @type {string[]} */
  const colours = [];
  for (const [digits, index] of Object.entries(line.palette)) {
    colours[index] = `#${digits}`;
  }
  const machines = tracks.map((track) => ({
    track,
    frames: unpackFrames(track.lane),
    caption: html('span'),
    picture: svg('svg', {
      viewBox: `0 0 ${SCREEN_WIDTH} ${SCREEN_HEIGHT}`, role: 'img',
      'aria-label': `What ${track.lane.name} drew`,
    }),
  })).filter(({ frames }) => frames.some((frame) => frame.shapes.length));
  const wide = overview(machines.flatMap(({ frames }) => frames));
  const element = html('div', 'screens', machines.map(({ track, caption, picture }) =>
    html('figure', track.isBad ? 'screen bad' : 'screen', picture,
      html('figcaption', '', html('b', '', track.lane.name), caption))));
  /** @type {(column: number, whole: boolean) => void} */
  const show = (column, whole) => {
    for (const { track, frames, caption, picture } of machines) {
      const frame = frames.filter((drawn) => drawn.column <= column).at(-1);
      const camera = !whole && frame && frame.camera[2] > 0 ? frame.camera : wide;
      picture.replaceChildren(worldGrid(camera),
        ...(frame?.shapes ?? []).map((shape) => drawShape(shape, colours, camera)));
      caption.textContent = track.lane.state[column] & IN_MATCH
        ? `tick ${predictedAt(track, column)}` : 'not in a match';
    }
  };
  return machines.length ? { element, show } : null;
}

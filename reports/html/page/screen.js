// Shows what one machine drew: pixels for what needs them, and over those the other shapes.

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
 * @param {Timeline} line
 */
function cornersOf(shape, line) {
  if (shape[0] !== MESH) {
    return outlineOf(shape);
  }
  const mesh = line.meshes?.[shape[2]];
  return !mesh ? [] : Array.from({ length: 8 }, (_, corner) =>
    placeOf(shape, mesh.low.map((least, axis) => least + mesh.size[axis] * (corner >> axis & 1))));
}

/**
 * All that was ever drawn in the world, as it is seen along the z axis.
 * @param {Frame[]} frames
 * @param {Timeline} line
 */
function boundsOf(frames, line) {
  /** @type {Box} */
  let box = [Infinity, Infinity, -Infinity, -Infinity];
  for (const shape of new Set(frames.flatMap((frame) => frame.shapes))) {
    for (const [x, y] of shape[0] < ON_SCREEN ? cornersOf(shape, line) : []) {
      box = [Math.min(box[0], x), Math.min(box[1], y), Math.max(box[2], x), Math.max(box[3], y)];
    }
  }
  return box;
}

/**
 * A camera that takes in the box.
 * @param {Box} box
 * @param {number[]} size Of the screen.
 */
function overview([left, bottom, right, top], size) {
  const height = Math.max(top - bottom, (right - left) * size[1] / size[0]);
  const view = height > 0 ? [(left + right) / 2, (bottom + top) / 2, height * 1.05] : [0, 0, 10];
  return new Camera([...view, ...size]);
}

/**
 * @param {Shape} shape Any but a mesh.
 * @param {string} fill
 * @param {Camera} camera
 */
function drawShape([kind, , x, y, a, b, c], fill, camera) {
  const inWorld = kind < ON_SCREEN;
  const place = (/** @type {number[]} */ point) =>
    (inWorld ? camera.project(camera.see(point)) : [...point, 1]);
  const [left, top, weight] = place([x, y]);
  const scaled = (/** @type {number} */ length) =>
    Math.abs(length * weight * (inWorld ? camera.scale : 1));
  if (!(weight > 0 && weight < Infinity)) {
    return [];
  }
  switch (kind % ON_SCREEN) {
    case CIRCLE: return svg('circle', { cx: left, cy: top, r: scaled(a), fill });
    case ELLIPSE: return svg('ellipse', { cx: left, cy: top, rx: scaled(a), ry: scaled(b), fill });
    case RECT: return svg('rect', {
      x: left - scaled(a) / 2, y: top - scaled(b) / 2, width: scaled(a), height: scaled(b),
      rx: c && scaled(c), fill,
    });
    case LINE: return svg('path', {
      d: `M${left} ${top}L${place([a, b]).slice(0, 2).join(' ')}`, stroke: fill,
      'stroke-width': scaled(c),
    });
    default: return svg('text', {
      x: left + scaled(c ?? 0) / 2, y: top + (c ? scaled(a) / 2 : 0), 'font-size': scaled(a), fill,
      class: c ? 'centred' : undefined,
    }, String(b));
  }
}

/**
 * Faint lines that are fixed in the world, so that a camera's movement shows.
 * @param {Camera} camera
 */
function worldGrid({ position: [centreX, centreY], size: [across, down], scale, height, isPlain }) {
  // Lines that are a sixth of the height apart would be countless on a very wide screen.
  const gap = 2 ** Math.round(Math.log2(Math.max(height / 6, across / scale / 24))) * scale;
  let path = '';
  for (let x = (across / 2 - centreX * scale) % gap; isPlain && x < across; x += gap) {
    path += `M${x} 0V${down}`;
  }
  for (let y = (down / 2 + centreY * scale) % gap; isPlain && y < down; y += gap) {
    path += `M0 ${y}H${across}`;
  }
  return svg('path', { class: 'world-grid', d: path });
}

/**
 * The layers of one frame. Text is always on top, and stays text.
 * @param {Shape[]} shapes
 * @param {Timeline} line
 * @param {string[]} colours
 * @param {Camera} camera
 */
function layersOf(shapes, line, colours, camera) {
  const [across, down] = camera.size;
  const needsPixels = shapes.map(([kind]) =>
    kind % ON_SCREEN === MESH || (kind < ON_SCREEN && kind !== TEXT && !camera.isPlain));
  const end = needsPixels.lastIndexOf(true) + 1;
  const raster = end ? new Raster(across, down) : null;
  const drawn = shapes.flatMap((shape, index) => {
    if (!raster || index >= end || shape[0] % ON_SCREEN === TEXT) {
      return drawShape(shape, colours[shape[1]], camera);
    }
    rasterize(raster, shape, line, channelsOf(colours[shape[1]]), camera);
    return [];
  });
  const fit = Math.min(SCREEN_WIDTH / across, SCREEN_HEIGHT / down) * 100;
  const style = `width:${across * fit / SCREEN_WIDTH}%;height:${down * fit / SCREEN_HEIGHT}%`;
  const top = svg('svg', { viewBox: `0 0 ${across} ${down}`, style }, worldGrid(camera), drawn);
  if (!raster) {
    return [top];
  }
  const canvas = html('canvas', { width: raster.image.width, height: raster.image.height, style });
  canvas.getContext('2d')?.putImageData(raster.image, 0, 0);
  return [canvas, top];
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
    picture: html('div', { class: 'picture', role: 'img', 'aria-label': `What ${track.lane.name} drew` }),
    shown: '',
  })).filter(({ frames }) => frames.some((frame) => frame.shapes.length));
  const bounds = boundsOf(machines.flatMap(({ frames }) => frames), line);
  const element = html('div', 'screens', machines.map(({ track, caption, picture }) =>
    html('figure', track.isBad ? 'screen bad' : 'screen', picture,
      html('figcaption', '', html('b', '', track.lane.name), caption))));
  /** @type {(column: number, whole: boolean) => void} */
  const show = (column, whole) => {
    for (const machine of machines) {
      const { track, frames, caption, picture } = machine;
      const frame = frames.filter((drawn) => drawn.column <= column).at(-1);
      if (machine.shown !== `${frame?.column} ${whole}`) {
        machine.shown = `${frame?.column} ${whole}`;
        const own = new Camera(frame?.camera ?? [0, 0, 0]);
        const camera = !whole && own.height > 0 ? own : overview(bounds, own.size);
        picture.replaceChildren(...layersOf(frame?.shapes ?? [], line, colours, camera));
      }
      caption.textContent = track.lane.state[column] & IN_MATCH
        ? `tick ${predictedAt(track, column)}` : 'not in a match';
    }
  };
  return machines.length ? { element, show } : null;
}

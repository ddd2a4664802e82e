// Cameras, and the shapes that have to be drawn as pixels: meshes, and a world that is seen at an
// angle. The world's y points up, and the screen's down.

const [CIRCLE, RECT, LINE, TEXT, MESH, ELLIPSE, ON_SCREEN] = [1, 2, 3, 4, 5, 6, 8];
const [SCREEN_WIDTH, SCREEN_HEIGHT] = [1280, 720];
const [POSITION_STEPS, UV_STEPS] = [9999, 1000];

/** @typedef {{vertices: Vertex[], indices: number[], texture?: Texture}} Mesh */

/** It stands in for a material, which only the game's own renderer has. */
const CHECKS = {
  width: 2, height: 2, channels: [1, 0.8, 0.8, 1].flatMap((grey) => [grey, grey, grey, 1]),
};

/** @type {(a: number[], b: number[]) => number[]} */
const cross = (a, b) =>
  [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];

class Camera {
  /** @param {Shape} numbers */
  constructor([x, y, height, across = SCREEN_WIDTH, down = SCREEN_HEIGHT, z = 0, isPerspective = 0,
    ...rotation]) {
    this.position = [x, y, z];
    this.rotation = rotation;
    this.height = height;
    this.size = [across, down];
    this.scale = down / height;
    this.isPerspective = isPerspective > 0;
    /** It keeps flat shapes as they are. */
    this.isPlain = rotation.length === 0;
  }

  /**
   * A point of the world, as the camera sees it.
   * @param {number[]} point
   */
  see(point) {
    const away = this.position.map((value, axis) => (point[axis] ?? 0) - value);
    if (this.isPlain) {
      return away;
    }
    const swing = cross(away, this.rotation).map((value) => 2 * value);
    const turn = cross(swing, this.rotation);
    return away.map((value, axis) => value + swing[axis] * this.rotation[3] + turn[axis]);
  }

  /**
   * Where on the screen that is, and the factor by which its distance shrinks it.
   * @param {number[]} seen
   */
  project([x, y, z]) {
    const weight = this.isPerspective ? -1 / z : 1;
    return [this.size[0] / 2 + x * weight * this.scale, this.size[1] / 2 - y * weight * this.scale, weight];
  }
}

/**
 * Each pair of hexadecimal digits, from 0 to 1.
 * @param {string} digits
 */
function channelsOf(digits) {
  return (digits.match(/\w\w/g) ?? []).map((pair) => parseInt(pair, 16) / 255);
}

/** @type {WeakMap<PackedMesh, Mesh>} */
const unpackedMeshes = new WeakMap();

/** @param {PackedMesh} packed */
function unpackMesh(packed) {
  const { low, size, points, indices, colors, uvs, texture } = packed;
  const mesh = unpackedMeshes.get(packed) ?? {
    indices,
    vertices: Array.from({ length: points.length / 3 }, (_, index) => [
      ...low.map((least, axis) => least + size[axis] * points[index * 3 + axis] / POSITION_STEPS),
      ...channelsOf(colors?.slice(index * 8, index * 8 + 8) ?? 'ffffffff'),
      ...(uvs?.slice(index * 2, index * 2 + 2) ?? []).map((steps) => steps / UV_STEPS)]),
    texture: texture && { width: texture[0], height: texture[1], channels: channelsOf(texture[2]) },
  };
  unpackedMeshes.set(packed, mesh);
  return mesh;
}

/**
 * Applies a mesh's transform to a point.
 * @param {Shape} shape
 * @param {number[]} point
 */
function placeOf([, , , , ...columns], [x, y, z]) {
  return [0, 1, 2].map((axis) =>
    columns[axis] * x + columns[3 + axis] * y + columns[6 + axis] * z + columns[9 + axis]);
}

/**
 * The corners of a flat shape, in order around it. A text has only its first.
 * @param {Shape} shape
 * @returns {number[][]}
 */
function outlineOf([kind, , x, y, a, b, c]) {
  /** @type {(across: number, up: number) => number[][]} */
  const ring = (across, up) => Array.from({ length: 32 }, (_, step) =>
    [x + across * Math.cos(step * Math.PI / 16), y + up * Math.sin(step * Math.PI / 16)]);
  switch (kind % ON_SCREEN) {
    case CIRCLE: return ring(a, a);
    case ELLIPSE: return ring(a, b);
    case RECT: return [[-a, -b], [a, -b], [a, b], [-a, b]].map(([dx, dy]) => [x + dx / 2, y + dy / 2]);
    case LINE: {
      const half = c / 2 / (Math.hypot(a - x, b - y) || 1);
      const [dx, dy] = [(y - b) * half, (a - x) * half];
      return [[x + dx, y + dy], [a + dx, b + dy], [a - dx, b - dy], [x - dx, y - dy]];
    }
    default: return [[x, y]];
  }
}

/**
 * A face that is turned away from the viewer is darker, so that a mesh of one colour has a form.
 * @param {Vertex[]} corners
 */
function lightOn([a, b, c]) {
  const [first, second] = [b, c].map((corner) => [0, 1, 2].map((axis) => corner[axis] - a[axis]));
  const normal = cross(first, second);
  const [x, y, z] = normal.map((value) => Math.abs(value) / (Math.hypot(...normal) || 1));
  return Math.min(1, 0.5 * x + 0.8 * y + z);
}

/**
 * @param {Raster} raster
 * @param {Shape} shape
 * @param {Timeline} line
 * @param {number[]} tint
 * @param {Camera} camera
 */
function rasterize(raster, shape, line, tint, camera) {
  const inWorld = shape[0] < ON_SCREEN;
  const isMesh = shape[0] % ON_SCREEN === MESH;
  const see = (/** @type {number[]} */ point) =>
    (inWorld ? camera.see(point) : [point[0], point[1], point[2] ?? 0]);
  /** @type {Style} */
  const style = {
    project: (seen) => (inWorld ? camera.project(seen) : [seen[0], seen[1], 1]),
    isPerspective: inWorld && camera.isPerspective,
    hasDepth: inWorld && (isMesh || !camera.isPlain),
  };
  if (!isMesh) {
    raster.fill(outlineOf(shape).map((point) => [...see(point), ...tint]), style);
    return;
  }
  const packed = line.meshes?.[shape[2]];
  if (!packed) {
    return;
  }
  const { vertices, indices, texture } = unpackMesh(packed);
  style.texture = texture ?? (shape[3] && packed.uvs ? CHECKS : undefined);
  const seen = vertices.map((vertex) => [...see(placeOf(shape, vertex)),
    ...tint.map((share, channel) => share * vertex[COLOUR_AT + channel]), ...vertex.slice(UV_AT)]);
  for (let first = 0; first < indices.length; first += 3) {
    const corners = indices.slice(first, first + 3).map((index) => seen[index]);
    style.light = lightOn(corners);
    raster.fill(corners, style);
  }
}

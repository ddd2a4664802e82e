// Draws triangles into pixels, with a depth buffer, as a game's renderer would.

/**
 * A position as the camera sees it, with z toward the viewer; red, green, blue and alpha from 0 to
 * 1; and texture coordinates.
 * @typedef {number[]} Vertex
 * @typedef {{width: number, height: number, channels: number[]}} Texture
 * @typedef {{project: (seen: number[]) => number[], isPerspective: boolean, hasDepth: boolean,
 *   texture?: Texture, light?: number}} Style
 */

const [COLOUR_AT, UV_AT] = [3, 7];
const NEAREST = 0.01;
const [MOST_COLUMNS, MOST_ROWS] = [640, 360];

/**
 * The part of a polygon that is in front of a camera with perspective.
 * @param {Vertex[]} polygon
 */
function clipToFront(polygon) {
  return polygon.flatMap((from, index) => {
    const to = polygon[(index + 1) % polygon.length];
    const [before, after] = [-from[2] - NEAREST, -to[2] - NEAREST];
    const kept = before >= 0 ? [from] : [];
    return before * after < 0
      ? [...kept, from.map((value, at) => value + (to[at] - value) * before / (before - after))] : kept;
  });
}

class Raster {
  /**
   * @param {number} width Of the screen.
   * @param {number} height
   */
  constructor(width, height) {
    this.scale = Math.min(MOST_COLUMNS / width, MOST_ROWS / height);
    this.image = new ImageData(Math.ceil(width * this.scale), Math.ceil(height * this.scale));
    /** The larger, the nearer. */
    this.nearness = new Float32Array(this.image.width * this.image.height).fill(-Infinity);
  }

  /**
   * @param {Vertex[]} polygon A convex one.
   * @param {Style} style
   */
  fill(polygon, style) {
    const corners = (style.isPerspective ? clipToFront(polygon) : polygon).map((vertex) => {
      const [x, y, weight] = style.project(vertex);
      // These vary linearly across the screen. The pixel then divides by the weight again.
      return [x * this.scale, y * this.scale, style.isPerspective ? weight : vertex[2],
        ...vertex.slice(COLOUR_AT).map((value) => value * weight), weight];
    });
    for (let last = 2; last < corners.length; last++) {
      this.fillTriangle([corners[0], corners[last - 1], corners[last]], style);
    }
  }

  /**
   * A pixel belongs to the triangle that its centre is in, so shared edges aren't drawn twice.
   * @param {number[][]} corners
   * @param {Style} style
   */
  fillTriangle(corners, style) {
    const [top, middle, bottom] = corners.sort((a, b) => a[1] - b[1]);
    /** @type {(from: number[], to: number[], y: number) => number[]} */
    const onEdge = (from, to, y) =>
      from.map((value, at) => value + (to[at] - value) * (y - from[1]) / (to[1] - from[1]));
    const endRow = Math.min(this.image.height, Math.ceil(bottom[1] - 0.5));
    for (let row = Math.max(0, Math.ceil(top[1] - 0.5)); row < endRow; row++) {
      const y = row + 0.5;
      const long = onEdge(top, bottom, y);
      const short = y < middle[1] ? onEdge(top, middle, y) : onEdge(middle, bottom, y);
      const [left, right] = long[0] < short[0] ? [long, short] : [short, long];
      this.fillRow(row, left, right, style);
    }
  }

  /**
   * @param {number} row
   * @param {number[]} left
   * @param {number[]} right
   * @param {Style} style
   */
  fillRow(row, left, right, { hasDepth, texture, light = 1 }) {
    const { data, width } = this.image;
    const end = Math.min(width, Math.ceil(right[0] - 0.5));
    const values = [...left];
    const weightAt = values.length - 1;
    for (let column = Math.max(0, Math.ceil(left[0] - 0.5)); column < end; column++) {
      const share = (column + 0.5 - left[0]) / (right[0] - left[0]);
      const pixel = row * width + column;
      const nearness = left[2] + (right[2] - left[2]) * share;
      // Of two surfaces in one plane, the later one shows.
      if (hasDepth && nearness + Math.abs(nearness) * 1e-4 < this.nearness[pixel]) {
        continue;
      }
      const weight = left[weightAt] + (right[weightAt] - left[weightAt]) * share;
      for (let at = COLOUR_AT; at < weightAt; at++) {
        values[at] = (left[at] + (right[at] - left[at]) * share) / weight;
      }
      if (texture) {
        applyTexture(values, texture);
      }
      const alpha = values[COLOUR_AT + 3];
      const behind = data[pixel * 4 + 3] / 255 * (1 - alpha);
      for (let channel = 0; channel < 3; channel++) {
        data[pixel * 4 + channel] = (values[COLOUR_AT + channel] * light * 255 * alpha +
          data[pixel * 4 + channel] * behind) / (alpha + behind);
      }
      data[pixel * 4 + 3] = (alpha + behind) * 255;
      if (hasDepth && alpha > 0.99) {
        this.nearness[pixel] = nearness;
      }
    }
  }
}

/**
 * Multiplies the colour by the nearest pixel of the texture.
 * @param {number[]} values
 * @param {Texture} texture
 */
function applyTexture(values, { width, height, channels }) {
  const u = values[UV_AT];
  const v = values[UV_AT + 1];
  const column = Math.min(width - 1, Math.floor((u - Math.floor(u)) * width));
  const row = Math.min(height - 1, Math.floor((v - Math.floor(v)) * height));
  for (let channel = 0; channel < 4; channel++) {
    values[COLOUR_AT + channel] *= channels[(row * width + column) * 4 + channel];
  }
}

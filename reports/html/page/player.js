// Plays a run: one slider moves the machines' screens, their lanes and their fields together.

/** @type {Map<string, (time_ms: number) => void>} */
const seekers = new Map();

/** @param {string} id */
function linkTo(id) {
  return `${location.href.split('#')[0]}#${id}`;
}

/**
 * @param {string} label
 * @param {[text: string, value: number][]} choices
 */
function chooser(label, choices) {
  return html('select', { 'aria-label': label },
    choices.map(([text, value]) => html('option', { value }, text)));
}

class Player {
  /**
   * @param {string} id
   * @param {Timeline} line
   */
  constructor(id, line) {
    this.line = line;
    this.tracks = unpackTracks(line);
    this.screens = screens(line, this.tracks);
    this.fields = fieldPlots(line, this.tracks);
    this.rows = laneRows(line, this.tracks);
    this.column = 0;
    this.left = 0; // the first column in view
    this.timer = 0;

    this.slider = html('input', { type: 'range', min: 0, max: line.columns - 1, 'aria-label': 'Time' });
    this.button = html('button', { type: 'button', class: 'play' });
    this.clock = html('output', { class: 'clock', 'aria-live': 'off' });
    this.speed = chooser('Speed', [['1×', 1], ['¼×', 0.25], ['⅒×', 0.1]]);
    this.zoom = chooser('Zoom', [['Whole run', line.columns], ...[5, 1].flatMap((seconds) => {
      const columns = Math.round(seconds * 1e6 / line.column_us);
      return columns < line.columns ? [/** @type {[string, number]} */ ([`${seconds} s`, columns])] : [];
    })]);
    this.camera = chooser('Camera', [['Own camera', 0], ['Whole world', 1]]);
    this.axis = html('div', 'axis');
    this.overlay = html('div', 'overlay');
    this.events = html('p', 'events');
    this.element = html('div', 'player',
      this.screens?.element,
      html('div', 'timeline',
        html('div', 'controls', html('div', 'label', this.button, this.clock), this.slider),
        html('div', 'lanes', this.axis, this.rows.map((row) => row.element), this.overlay),
        this.events,
        html('div', 'tools', laneLegend(line), html('div', 'choices',
          this.screens && this.camera, this.zoom, this.speed,
          copyButton('Copy link', () => linkTo(`${id}@${this.timeAt(this.column + 0.5)}`), 'link')))),
      this.fields?.element,
      line.notes.map((note) => html('p', 'note', `${note}.`)));
    this.listen();
    this.stop();
    this.show(line.finding ? line.columns - 1 : Math.floor(line.columns / 2));
    seekers.set(id, (time_ms) =>
      this.show(Math.floor((time_ms * 1000 - line.start_us) / line.column_us)));
  }

  listen() {
    this.slider.addEventListener('input', () => this.seek(this.slider.valueAsNumber));
    this.button.addEventListener('click', () => this.toggle());
    this.slider.addEventListener('keydown', (event) => {
      if (event.key === ' ') {
        event.preventDefault();
        this.toggle();
      }
    });
    for (const choice of [this.zoom, this.camera]) {
      choice.addEventListener('change', () => this.show(this.column));
    }
    const drag = (/** @type {PointerEvent} */ event) => {
      const box = this.overlay.getBoundingClientRect();
      if (event.buttons & 1) {
        this.overlay.setPointerCapture(event.pointerId);
        const share = (event.clientX - box.left) / box.width;
        this.seek(this.left + Math.floor(share * Number(this.zoom.value)));
      }
    };
    this.overlay.addEventListener('pointerdown', drag);
    this.overlay.addEventListener('pointermove', drag);
    this.overlay.addEventListener('click', () => this.slider.focus({ preventScroll: true }));
  }

  /**
   * In milliseconds.
   * @param {number} column
   */
  timeAt(column) {
    return Math.round((this.line.start_us + column * this.line.column_us) / 1000);
  }

  /** @param {number} column */
  seek(column) {
    this.stop();
    this.show(column);
  }

  stop() {
    cancelAnimationFrame(this.timer);
    this.timer = 0;
    this.button.replaceChildren(icon('play'));
    this.button.setAttribute('aria-label', 'Play');
  }

  toggle() {
    if (this.timer) {
      this.stop();
      return;
    }
    const last = this.line.columns - 1;
    let place = this.column === last ? 0 : this.column;
    let then_ms = performance.now();
    const step = () => {
      const now_ms = performance.now();
      place += (now_ms - then_ms) * 1000 * Number(this.speed.value) / this.line.column_us;
      then_ms = now_ms;
      this.show(Math.floor(place));
      this.timer = requestAnimationFrame(step);
      if (place >= last || this.element.closest('details:not([open])')) {
        this.stop();
      }
    };
    this.button.replaceChildren(icon('pause'));
    this.button.setAttribute('aria-label', 'Pause');
    step();
  }

  /** @param {number} wanted */
  show(wanted) {
    const column = Math.max(0, Math.min(this.line.columns - 1, wanted));
    const time = `${(this.timeAt(column) / 1000).toFixed(2)} s`;
    this.column = column;
    this.slider.valueAsNumber = column;
    this.slider.setAttribute('aria-valuetext', time);
    this.slider.style.setProperty('--played', `${100 * (column + 0.5) / this.line.columns}%`);
    this.clock.textContent = time;
    this.screens?.show(column, this.camera.value === '1');
    this.fields?.show(column);
    this.rows.forEach((row) => row.show(column));
    const events = this.tracks.flatMap((track) => {
      const text = happenings(track, column);
      return text ? html('span', '', html('b', '', track.lane.name), ` ${text}`) : [];
    });
    this.events.replaceChildren(...events.length ? events
      : ['The middle line is the server’s tick. A client’s predicted tick is above it, ' +
        'and its confirmed tick below.']);
    this.frame(Number(this.zoom.value));
  }

  /**
   * Keeps the cursor in view, and lays out what lies over the lanes.
   * @param {number} width
   */
  frame(width) {
    const { line, column } = this;
    if (column < this.left || column >= this.left + width) {
      this.left = column - Math.floor(width / 2);
    }
    this.left = Math.max(0, Math.min(line.columns - width, this.left));
    this.element.classList.toggle('zoomed', width < line.columns);
    for (const row of this.rows) {
      row.plot.setAttribute('viewBox', `${this.left} 0 ${width} ${LANE_HEIGHT}`);
    }
    const share = (/** @type {number} */ at) => 100 * (at - this.left) / width;
    const span_us = width * line.column_us;
    const gap_us = [0.1, 0.2, 0.5, 1, 2, 5].map((s) => s * 1e6).find((us) => span_us / us <= 7) ?? 1e7;
    const first_us = Math.ceil((line.start_us + this.left * line.column_us) / gap_us) * gap_us;
    this.axis.replaceChildren(...Array.from({ length: 8 }, (_, index) => first_us + index * gap_us)
      .flatMap((us) => {
        const left = share((us - line.start_us) / line.column_us);
        return left < 94 ? html('span', { style: `left:${left}%` }, `${us / 1e6} s`) : [];
      }));
    const bad = this.badColumn();
    const isInView = bad >= this.left && bad < this.left + width;
    this.overlay.replaceChildren(
      html('i', { class: 'needle', style: `left:${share(column + 0.5)}%` }),
      isInView ? html('i', { class: 'needle bad', style: `left:${share(bad + 0.5)}%` },
        html('span', '', this.badLabel())) : '');
  }

  /** Where the failing machine last began on the bad tick; or the end; or -1 if nothing failed. */
  badColumn() {
    const { finding, columns } = this.line;
    const track = this.tracks.find((candidate) => candidate.isBad);
    const tick = finding?.kind === 'desync' ? finding.tick : undefined;
    let column = finding ? columns - 1 : -1;
    while (track && tick !== undefined && column > 0 &&
      ((track.confirmed[column - 1] - tick) | 0) >= 0) {
      column--;
    }
    return column;
  }

  badLabel() {
    const { kind, tick } = this.line.finding ?? {};
    return tick === undefined ? kind : kind === 'desync' ? `first bad tick ${tick}`
      : `${kind} at tick ${tick}`;
  }
}

/**
 * @param {string} id
 * @param {Timeline} line
 */
function player(id, line) {
  return line.lanes.length ? new Player(id, line).element
    : html('p', 'note', 'The run ended before any machine had started.');
}

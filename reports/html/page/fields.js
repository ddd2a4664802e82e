// Plots a few fields tick by tick, with a line for each machine. Lines that agree lie on each other.

const FIELD_HEIGHT = 100;

/** @param {(string | 0 | null)[]} packed */
function unpackValues(packed) {
  /** @type {string | null} */
  let value = null;
  return packed.map((item) => (value = item === 0 ? value : item));
}

/**
 * Numbers lie by their size. Any other values get a level each.
 * @param {(string | null)[]} values
 * @returns {(value: string) => number}
 */
function levelsFor(values) {
  const distinct = [...new Set(values.flatMap((value) => value ?? []))];
  const areNumbers = distinct.every((value) => Number.isFinite(Number(value)));
  const sizes = new Map(distinct.map((value, index) => [value, areNumbers ? Number(value) : index]));
  const [least, most] = [Math.min(...sizes.values()), Math.max(...sizes.values())];
  return (value) => FIELD_HEIGHT *
    (most > least ? 0.88 - 0.76 * ((sizes.get(value) ?? 0) - least) / (most - least) : 0.5);
}

/**
 * @param {(string | null)[]} values
 * @param {(value: string) => number} levelOf
 */
function steppedLine(values, levelOf) {
  return values.map((value, at) => (value === null ? ''
    : `${(values[at - 1] ?? null) === null ? `M${at} ` : 'V'}${levelOf(value).toFixed(1)}h1`)).join('');
}

/**
 * @param {Timeline} line
 * @param {Fields} fields
 * @param {number} index
 */
function fieldPlot(line, fields, index) {
  const whole = fields.tracks.map((track) => unpackValues(track.values[index]));
  const first = Math.min(...whole.map((values) => values.findIndex((value) => value !== null))
    .filter((at) => at >= 0));
  const series = whole.map((values) => values.slice(first));
  const length = series[0]?.length ?? 0;
  const firstTick = (fields.last_tick - length + 1) >>> 0;
  const levelOf = levelsFor(series.flat());
  const cursor = svg('path', 'cursor');
  const tickLabel = html('span');
  const cells = series.map(() => html('dd'));
  const names = fields.tracks.map((track) => track.machine + (track.playing ? ', playing' : ''));
  const badName = names.filter((_, at) => fields.tracks[at].machine === line.finding?.machine).at(-1);
  const tones = names.map((name, at) => (name === badName ? 'bad' : `series-${at % 5}`));
  // The failing machine's line goes underneath, so that it shows only where it is alone.
  const lines = series.map((values, at) =>
    svg('path', { class: `trace ${tones[at]}`, d: steppedLine(values, levelOf) })).reverse()
    .sort((a, b) => Number(b.matches('.bad')) - Number(a.matches('.bad')));
  const dots = tones.map((tone) => svg('path', `trace spot ${tone}`));
  const element = html('figure', 'field',
    html('figcaption', '', html('code', '', fieldName(fields.names[index])), tickLabel),
    svg('svg', {
      viewBox: `0 0 ${length * 1.02} ${FIELD_HEIGHT}`, preserveAspectRatio: 'none',
      'aria-hidden': 'true',
    }, cursor, lines, [...dots].reverse()),
    html('dl', '', names.map((name, at) =>
      html('div', '', html('dt', '', html('i', `key ${tones[at]}`), name), cells[at]))));
  const show = (/** @type {number} */ tick) => {
    const at = Math.min((tick - firstTick) | 0, length - 1);
    const expected = series.map((values) => values[at]).find(Boolean);
    tickLabel.textContent = at < 0 ? `from tick ${firstTick} on` : `tick ${(firstTick + at) >>> 0}`;
    cursor.setAttribute('d', `M${at + 0.5} 0V${FIELD_HEIGHT}`);
    series.forEach((values, machine) => {
      const value = values[at] ?? null;
      cells[machine].textContent = value ?? '–';
      cells[machine].classList.toggle('differs', value !== null && value !== expected);
      dots[machine].setAttribute('d', value === null ? '' : `M${at + 0.5} ${levelOf(value)}h.001`);
    });
  };
  return length ? [{ element, show }] : [];
}

/**
 * @param {Timeline} line
 * @param {Track[]} tracks
 */
function fieldPlots(line, tracks) {
  const { fields } = line;
  const plots = fields?.names.flatMap((_, index) => fieldPlot(line, fields, index)) ?? [];
  const show = (/** @type {number} */ column) => {
    // The tick is the one that the failing machine has got to, or else the server.
    const guide = [...tracks.filter((track) => track.isBad), ...tracks]
      .find((track) => track.lane.state[column] & IN_MATCH);
    const isEnd = column === line.columns - 1;
    const tick = isEnd ? fields?.last_tick : guide?.confirmed[column];
    plots.forEach((plot) => plot.show(tick ?? tracks[0].confirmed[column]));
  };
  return plots.length ? { element: html('div', 'fields', plots.map((plot) => plot.element)), show }
    : null;
}

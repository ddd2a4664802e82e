// Findings by cause, and the other lists of single runs: recorded ones, errors and warnings.

/**
 * Two values of a field, with the characters from the first that differs on marked.
 * @param {string} name
 * @param {string[][]} sides Each is a machine, its value, and any remarks.
 */
function fieldDiff(name, sides) {
  const [left, right] = sides.map((side) => side[1]);
  let same = 0;
  while (same < left.length && left[same] === right[same]) {
    same++;
  }
  return html('table', 'diff', html('caption', '', name),
    html('tbody', '', sides.map(([machine, value, ...remarks], index) =>
      html('tr', index ? 'wrong' : 'right',
        html('th', { scope: 'row' }, machine),
        html('td', '', value.slice(0, same), html('mark', '', value.slice(same))),
        [remarks[0], remarks.slice(1).join(' ')].map((remark) => html('td', 'remark', remark))))));
}

/**
 * A desync's detail has fields, each with two indented values, and then sentences.
 * @param {Finding} found
 */
function explanation(found) {
  const lines = found.detail?.split('\n') ?? [];
  const sideAt = (/** @type {number} */ index) =>
    /^ {2}\S.*? {2}\S/.test(lines[index] ?? '') ? lines[index].trim().split(/ {2,}/) : null;
  const diffs = [];
  const rest = [];
  for (let index = 0; index < lines.length; index++) {
    const [left, right] = [sideAt(index + 1), sideAt(index + 2)];
    if (found.kind === 'desync' && left && right && !lines[index].startsWith(' ')) {
      diffs.push(fieldDiff(lines[index], [left, right]));
      index += 2;
    } else {
      rest.push(lines[index]);
    }
  }
  const more = diffs.length && /^and .*\d+ more$/.test(rest[0] ?? '') && rest.shift();
  return [
    diffs.length && block('What differs', diffs, more && html('p', 'note', more)),
    block(diffs.length ? 'Why' : 'What happened',
      (!diffs.length || !rest.length) && html('p', 'prose', found.message),
      rest.length && (diffs.length ? html('div', 'why', rest.map(sentence))
        : codeBox(rest.join('\n'))),
      found.known_note && html('p', 'note', `Known: ${found.known_note}`)),
  ];
}

/**
 * A line of a diagnosis. Whole sentences name the cause, and the other lines back them up.
 * @param {string} line
 */
function sentence(line) {
  const sort = line.startsWith(' ') ? 'note point' : line.endsWith('.') ? 'prose' : 'note';
  return html('p', sort, line.trim());
}

/** @param {Child | Child[]} text */
function codeBox(text) {
  return html('pre', { tabindex: 0 }, text);
}

/** @param {string} source */
function colouredLua(source) {
  const token = /(--.*|"(?:\\.|[^"\\\n])*"|\b(?:local|function|end|true|false|nil)\b|\b\d[\d.]*\b)/;
  return source.split(token).map((part, index) => {
    const sort = part.startsWith('--') ? 'comment' : /^["\d]/.test(part) ? 'literal' : 'keyword';
    return index % 2 ? html('span', sort, part) : part;
  });
}

/** @param {Finding} found */
function shrunkScenario(found) {
  const text = found.shrunk_text;
  if (text !== undefined) {
    return block(`Shrunk to ${count(found.shrunk_actions ?? 0, 'action')}`,
      html('div', 'listing',
        html('div', 'command', html('code', '', found.shrunk_path), copyButton('Copy', () => text)),
        codeBox(colouredLua(text))));
  }
  return found.trace_word && !found.target && found.kind !== 'expectation' &&
    block('Shrink it to a scenario', ownCommand(`shrink ${found.trace_word}`));
}

/** @param {Finding} found */
function findingFacts(found) {
  const seeds = found.seeds.slice(0, 8).join(', ') + (found.seeds.length > 8 ? ' and more' : '');
  const facts = [
    ['Game', found.game],
    ['Target', found.target],
    ['Seed', found.seed],
    ['Machine', found.machine],
    ['System', found.system],
    ['Check', found.check_name],
    ['Script', found.file && (found.line ? `${found.file}:${found.line}` : found.file)],
    ['On seeds', found.seeds.length > 1 ? seeds : ''],
    ['Id', found.id],
  ];
  return html('dl', 'facts', facts.map(([name, value]) =>
    value && html('div', '', html('dt', '', name), html('dd', '', value))));
}

/** @param {Traced} run */
function timelineOf(run) {
  const made = run.timeline === undefined ? null : page.timelines[run.timeline];
  return made && 'lanes' in made ? made : null;
}

/**
 * The run's player, or why it has none.
 * @param {string} id
 * @param {Traced} run
 */
function playerOrReason(id, run) {
  const line = timelineOf(run);
  const made = run.timeline === undefined ? null : page.timelines[run.timeline];
  if (line) {
    return player(id, line);
  }
  if (made && 'error' in made) {
    return block('Timeline', html('p', 'note', `No timeline: ${made.error}`));
  }
  if (run.trace_word) {
    return block('Timeline',
      html('p', 'note', 'It was left out to keep the page small. To include it, run:'),
      ownCommand(`report ${run.trace_word}`));
  }
  return run.trace &&
    block('Timeline', html('p', 'note', `No timeline: ${run.trace} no longer exists.`));
}

/** @param {Timeline | null} line */
function allDifferences(line, shown = 0) {
  if (!line || line.differing.count <= shown) {
    return null;
  }
  const { machines, rows, count: total } = line.differing;
  return block(rows.length < total ? `The first ${rows.length} of ${number(total)} fields that differ`
    : 'All fields that differ',
  table('differences', ['Field', ...machines].map((name) => html('th', '', name)),
    rows.map((row) => html('tr', '', html('th', { scope: 'row' }, fieldName(row)),
      (row.values ?? []).map((value) => html('td', '', value))))));
}

/** @param {Finding} found */
function findingInside(found) {
  const line = timelineOf(found);
  const isReplaced = line && !found.target && line.finding?.kind !== found.kind;
  const id = `finding-${found.id}`;
  return [
    html('div', 'pair', explanation(found)),
    isReplaced &&
      html('p', 'alert', 'A later run overwrote this trace, so the timeline shows that run.'),
    playerOrReason(id, found),
    allDifferences(line, 3),
    block('Reproduce', commandBox(found.reproduce ?? '')),
    shrunkScenario(found),
    found.output && block(found.output_cut ? 'The end of what the game printed'
      : 'What the game printed', codeBox(found.output)),
    html('div', 'foot', findingFacts(found), copyButton('Copy link', () => linkTo(id), 'link')),
  ];
}

/** @param {Finding} found */
function findingCard(found) {
  const title = found.field ? [html('code', '', found.field), found.system && ` in ${found.system}`]
    : [found.message];
  const hasPast = page.commits.length > 1;
  return foldingCard(`finding-${found.id}`, [
    html('span', 'title',
      html('strong', '', title),
      html('span', 'dotted',
        html('span', '', found.scenario),
        html('span', '', found.kind, found.tick !== undefined && ` at tick ${found.tick}`),
        found.field && html('span', '', found.message))),
    html('span', 'badges',
      found.target && badge(found.target),
      hasPast && found.change && badge(found.change, found.change),
      found.known && badge('known', 'known'),
      badge(count(found.runs, 'run'))),
  ], () => findingInside(found));
}

function findingsSection() {
  const groups = groupBy(page.findings, (found) => found.heading);
  const causes = page.causes.map(({ heading, faults, runs }) => {
    const [title, meaning] = CAUSES.get(heading) ?? [heading, ''];
    return html('div', { class: 'cause', id: `cause-${heading}` },
      html('header', '', html('h3', '', title), html('p', '', meaning),
        html('span', 'tally', `${count(faults, 'finding')} in ${count(runs, 'run')}`)),
      groups.get(heading)?.map(findingCard));
  });
  return [...causes, leftOut('findings', 'finding')];
}

/**
 * @param {string} id
 * @param {Traced} run
 * @param {string} title
 * @param {(string | undefined)[]} facts
 */
function runCard(id, run, title, facts) {
  const found = timelineOf(run)?.finding;
  return foldingCard(id, [
    html('span', 'title', html('strong', '', title),
      html('span', 'dotted', facts.map((fact) => fact && html('span', '', fact)))),
    html('span', 'badges', found && badge(found.kind, 'failed'),
      !timelineOf(run) && badge('no timeline')),
  ], () => [
    found?.message && html('p', 'prose', found.message),
    playerOrReason(id, run),
    allDifferences(timelineOf(run)),
    run.trace_word && block('Replay', commandBox(`${page.program} replay ${run.trace_word}`)),
  ]);
}

function recordedSection() {
  return [
    ...page.named.map((run, index) => runCard(`trace-${index + 1}`, run, run.trace ?? '',
      [timelineOf(run)?.scenario, timelineOf(run)?.game])),
    ...page.recorded.map((run) =>
      runCard(`run-${run.id}`, run, run.scenario, [run.game, `seed ${run.seed}`])),
    leftOut('recorded', 'recorded run'),
  ];
}

function errorsSection() {
  return [
    ...page.errors.map((error) => html('div', 'card padded stack',
      codeBox(error.message),
      html('p', 'note', `It stopped ${count(error.runs, 'run')}, such as in ${error.scenario}.`),
      commandBox(error.reproduce))),
    leftOut('errors', 'error'),
  ];
}

function warningsSection() {
  return [
    page.warnings.length && unfolding(page.warnings, 'warning',
      (warning) => html('tr', '',
        html('td', 'prose', warning.message, html('small', '', `such as in ${warning.scenario}`)),
        html('td', 'amount', number(warning.runs))),
      (rows) => table('warnings', [html('th', '', 'Warning'), html('th', 'amount', 'Runs')], rows)),
    leftOut('warnings', 'warning'),
  ];
}

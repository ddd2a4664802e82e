// The grids: games against platforms, scenarios against seeds, and the states that were reached.

const shownFindings = new Set(page.findings.map((found) => found.id));

/**
 * A link to a finding, if the page has it, or else plain text.
 * @param {string | null | undefined} id
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function findingLink(id, attributes, ...children) {
  return id && shownFindings.has(id)
    ? html('a', { ...attributes, href: `#finding-${id}` }, children)
    : html('span', attributes, children);
}

/**
 * Shows the first rows of a table, and a button for the rest.
 * @template T
 * @param {T[]} items
 * @param {string} noun
 * @param {(item: T) => HTMLElement} makeRow
 * @param {(rows: HTMLElement[]) => HTMLElement} makeTable
 */
function unfolding(items, noun, makeRow, makeTable) {
  const shown = items.length > 20 ? 16 : items.length;
  const made = makeTable(items.slice(0, shown).map(makeRow));
  const button = html('button', { type: 'button', class: 'quiet more' },
    `Show all ${count(items.length, noun)}`);
  button.addEventListener('click', () => {
    made.querySelector('tbody')?.append(...items.slice(shown).map(makeRow));
    made.focus({ preventScroll: true });
    button.remove();
  });
  return html('div', 'card', made, shown < items.length && button);
}

/** @param {Platform | undefined} cell */
function platformCell(cell) {
  if (!cell) {
    return html('td', '', html('span', 'note', 'not run'));
  }
  const differs = cell.outcome === 'failed' || cell.outcome === 'known';
  const word = differs ? `differs${cell.tick === undefined ? '' : ` at tick ${cell.tick}`}`
    : cell.outcome === 'passed' ? 'same' : cell.outcome;
  const remark = differs ? cell.field : cell.note;
  return html('td', { title: `${number(cell.alike)} of ${count(cell.runs, 'run')} matched` },
    findingLink(cell.fault, { class: `badge ${cell.outcome}` }, icon(cell.outcome), word),
    remark && html('small', '', remark));
}

function platformsSection() {
  const games = [...new Set(page.platforms.map((cell) => cell.game ?? ''))];
  const targets = [...groupBy(page.platforms, (cell) => cell.target)];
  if (!page.summary[0].runs) {
    return [];
  }
  if (!targets.length) {
    return [html('p', 'empty', 'No platforms were compared. ', html('code', '', 'retick matrix'),
      ' plays the same matches on other compilers and processors.')];
  }
  return [
    html('div', 'card', table('platforms',
      ['Target', ...games].map((name) => html('th', '', name)),
      targets.map(([target, cells]) => html('tr', '',
        html('th', { scope: 'row' }, target,
          html('small', '', cells.find((cell) => cell.toolchain)?.toolchain)),
        games.map((game) => platformCell(cells.find((cell) => (cell.game ?? '') === game))))))),
    leftOut('platforms', 'cell'),
  ];
}

/** @param {number} column */
function seedsName(column) {
  const { first, last } = page.seeds[column];
  return first === last ? `seed ${first}` : `seeds ${first} to ${last}`;
}

/** @param {Cell} cell */
function seedCell([column, severity, runs, bad, seed, fault]) {
  const [outcome, word] = OUTCOMES[severity - 1];
  const title = `${seedsName(column)}: ` + (runs === 1 ? word
    : bad ? `${number(bad)} of ${number(runs)} didn’t pass; seed ${seed}: ${word}`
      : `all ${number(runs)} passed`);
  return findingLink(fault, {
    class: `cell ${outcome}`, style: `grid-column:${column + 1}`, title,
    'aria-label': bad ? title : undefined, tabindex: -1,
  });
}

/** @param {Scenario} row */
function scenarioRow(row) {
  const cells = [...row.cells].sort((a, b) => a[0] - b[0]).map(seedCell);
  // One stop for the Tab key in each row is enough to reach its finding.
  cells.find((cell) => cell.matches('a'))?.removeAttribute('tabindex');
  return html('tr', '',
    html('th', { scope: 'row' }, row.scenario, html('small', '', row.game)),
    html('td', 'wide', html('div', 'cells', cells)),
    html('td', 'amount', `${number(row.runs - row.bad)} of ${number(row.runs)}`));
}

function scenariosSection() {
  if (!page.scenarios.length) {
    return [leftOut('scenarios', 'scenario')];
  }
  const [first, last] = [page.seeds[0].first, page.seeds[page.seeds.length - 1].last];
  const isBinned = page.seeds.some((column) => column.first !== column.last);
  const grid = unfolding(page.scenarios, 'scenario', scenarioRow, (rows) => table('scenarios', [
    html('th', '', 'Scenario'),
    html('th', '', first === last ? `Seed ${first}` : `Seeds ${first} to ${last}`),
    html('th', 'amount', 'Passed'),
  ], rows));
  grid.style.setProperty('--columns', String(page.seeds.length));
  return [
    grid,
    legend(OUTCOMES.filter(([outcome]) => page.summary[0][outcome])),
    isBinned && html('p', 'note', 'Neighbouring seeds share a cell, which shows the worst of them.'),
    leftOut('scenarios', 'scenario'),
  ];
}

/** @param {State} state */
function stateRow(state) {
  return html('li', { title: `in ${number(state.runs)} of ${count(state.possible_runs, 'run')}` },
    html('span', 'name', state.name), html('span', 'amount', roughly(state.times)),
    html('i', 'meter', html('i', { style: `width:${100 * state.runs / state.possible_runs}%` })));
}

/**
 * @param {[game: string, states: State[]]} entry
 * @param {number} index
 */
function statesCard([game, states], index) {
  const reached = states.filter((state) => state.runs);
  const never = states.filter((state) => !state.runs);
  return foldingCard(`states-${index + 1}`, [
    html('span', 'title', html('strong', '', game || 'No game')),
    html('span', 'badges', badge(`${reached.length} reached`, 'passed'),
      never.length && badge(`${never.length} never reached`, 'known')),
  ], () => [
    never.length && block('Never reached',
      html('ul', 'never', never.map((state) => html('li', '', state.name)))),
    reached.length && block('Reached', html('ul', 'reached', reached.map(stateRow)),
      html('p', 'note', 'The number is how often a state was reached, and the bar is the share ' +
        'of runs that reached it.')),
  ]);
}

function statesSection() {
  const games = [...groupBy(page.states, (state) => state.game ?? '')];
  return [...games.map(statesCard), leftOut('states', 'state')];
}

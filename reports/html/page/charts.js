// The plots: rollback depth, bandwidth, and the history over commits.

/**
 * The bin that the run at this share of all runs falls in.
 * @param {Bin[]} bins
 * @param {number} share
 */
function binAt(bins, share) {
  let left = share * bins.reduce((sum, bin) => sum + bin.runs, 0);
  return bins.find((bin) => (left -= bin.runs) <= 0) ?? bins[bins.length - 1];
}

/**
 * @param {{title: string, meaning: string, tone: string, unit: (value: number) => string}} plot
 * @param {Bin[]} bins
 */
function histogram({ title, meaning, tone, unit }, bins) {
  const last = bins[bins.length - 1];
  const places = Math.max(12, last.low / last.width + 1);
  const tallest = Math.max(...bins.map((bin) => bin.runs));
  const bars = bins.map((bin) => html('i', {
    class: tone,
    style: `grid-column:${bin.low / bin.width + 1};height:${100 * bin.runs / tallest}%`,
    title: `${unit(bin.low)}${bin.most > bin.low ? ` to ${unit(bin.most)}` : ''}: ` +
      count(bin.runs, 'run'),
  }));
  const marks = [0, 0.5, 1].map((share) =>
    html('span', '', unit(Math.round(share * (places - 1)) * last.width)));
  return html('figure', 'card padded plot',
    html('figcaption', '', html('h3', '', title), html('p', 'note', meaning)),
    html('dl', 'figures', [
      ['Median', binAt(bins, 0.5).most],
      ['95th percentile', binAt(bins, 0.95).most],
      ['Maximum', last.most],
    ].map(([name, value]) =>
      html('div', '', html('dt', '', String(name)), html('dd', '', unit(Number(value)))))),
    html('div', { class: 'bars', style: `--columns:${places}`, 'data-top': count(tallest, 'run') }, bars),
    html('div', 'marks', marks),
    html('p', 'note', `The maximum was in ${last.scenario}, seed ${last.seed}.`));
}

function networkSection() {
  return [page.depths.length && html('div', 'pair',
    histogram({
      title: 'Rollback depth', meaning: 'Runs by their deepest rollback', tone: 'rollback',
      unit: (ticks) => count(ticks, 'tick'),
    }, page.depths),
    page.bandwidths.length && histogram({
      title: 'Bandwidth', meaning: 'Runs by a machine’s mean send rate', tone: 'bandwidth',
      unit: rate,
    }, page.bandwidths))];
}

/** @type {('new' | 'lasting' | 'fixed')[]} */
const CHANGES = ['new', 'lasting', 'fixed'];

/**
 * @param {Commit} commit
 * @param {number} tallest
 */
function commitHeading(commit, tallest) {
  const title = `${commitName(commit)}, ${moment(commit.last_run_at)}, ` +
    `${count(commit.runs, 'run')}: ${CHANGES.map((word) => `${commit[word]} ${word}`).join(', ')}`;
  return html('th', { class: 'commit', title, 'aria-label': title },
    html('div', 'pile', CHANGES.map((word) => commit[word] &&
      html('i', { class: word, style: `height:${100 * commit[word] / tallest}%` },
        commit[word] / tallest > 0.2 && roughly(commit[word])))),
    html('code', '', commitName(commit)));
}

/** @param {Story} story */
function storyRow(story) {
  const steps = new Map(story.steps.map(([commit, ...step]) => [commit, step]));
  return html('tr', '',
    html('th', { scope: 'row' }, findingLink(story.id, {}, story.field ?? story.message),
      html('small', '', `${story.kind} in ${story.scenario}`)),
    page.commits.map((commit) => {
      const [change, runs] = steps.get(commit.number) ?? ['untested', 0];
      const title = `${commitName(commit)}: ${change}${runs ? ` in ${count(runs, 'run')}` : ''}`;
      return html('td', 'commit',
        html('span', { class: `cell ${change}`, title, role: 'img', 'aria-label': title }));
    }));
}

function historySection() {
  const { commits } = page;
  if (!page.summary[0].stored_runs) {
    return [];
  }
  if (commits.length < 2 || !(page.changes.length + page.left_out.changes)) {
    return [html('p', 'empty', commits.length < 2
      ? 'Keep the results from commit to commit, and this shows which findings are new, which ' +
        'persist and which were fixed.'
      : `Nothing was found at any of the last ${commits.length} commits.`)];
  }
  const tallest = Math.max(...commits.map((commit) => commit.new + commit.lasting + commit.fixed));
  const earlier = page.summary[0].commits - commits.length;
  return [
    unfolding(page.changes, 'finding', storyRow, (rows) => table('history', [
      html('th', '', 'Finding'), ...commits.map((commit) => commitHeading(commit, tallest)),
    ], rows)),
    legend([['new', 'new'], ['lasting', 'lasting'], ['fixed', 'fixed'], ['absent', 'passed'],
      ['untested', 'not tested']]),
    commits.some((commit) => commit.git_commit && commit.git_dirty) &&
      html('p', 'note', '* The commit was tested with uncommitted changes.'),
    earlier && html('p', 'note', `This leaves out ${count(earlier, 'earlier commit')}.`),
    leftOut('changes', 'finding'),
  ];
}

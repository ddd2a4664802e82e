// The top of the page: a one-line verdict, and the totals behind it.

/** @returns {[tone: Outcome, headline: string]} */
function judge() {
  const [all] = page.summary;
  if (all.failed) {
    return ['failed',
      `${count(all.faults, 'finding')} in ${number(all.failed)} of ${count(all.runs, 'run')}`];
  }
  if (all.error) {
    return ['error', `No verdict in ${number(all.error)} of ${count(all.runs, 'run')}`];
  }
  if (!all.runs) {
    return ['skipped', page.named.length ? count(page.named.length, 'trace') : 'No runs yet'];
  }
  if (all.unfinished) {
    return ['error', 'No new findings so far, but some runs are missing'];
  }
  if (all.known) {
    return ['known', `No new findings, and ${count(all.known_faults, 'known finding')}`];
  }
  if (all.skipped) {
    return [all.passed ? 'known' : 'skipped',
      `${count(all.passed, 'run')} passed, and ${number(all.skipped)} skipped`];
  }
  return ['passed', all.runs === 1 ? 'The one run passed' : `All ${number(all.runs)} runs passed`];
}

function provenance() {
  const latest = page.commits.at(-1);
  if (!latest || !page.summary[0].runs) {
    return html('p', 'lede', 'Results appear here once retick run or retick check has stored some.');
  }
  const news = page.commits.length > 1 &&
    `${number(latest.new)} new, ${number(latest.lasting)} lasting, ${number(latest.fixed)} fixed`;
  return html('p', 'lede dotted',
    latest.git_commit && html('span', '', 'Commit ',
      html('code', { title: latest.git_commit }, latest.git_commit.slice(0, 7)),
      latest.git_dirty && ' with uncommitted changes'),
    html('span', '', moment(latest.last_run_at)),
    news && html('span', '', html('a', { href: '#history' }, news)));
}

function outcomeBar() {
  const [all] = page.summary;
  const present = OUTCOMES.filter(([outcome]) => all[outcome]).reverse();
  return html('div', 'outcomes',
    html('div', 'shares', present.map(([outcome]) =>
      html('i', { class: outcome, style: `flex-grow:${all[outcome]}` }))),
    legend(present.map(([outcome, word]) => [outcome, `${number(all[outcome])} ${word}`])));
}

function figures() {
  const [all] = page.summary;
  return html('dl', 'figures', [
    ['Scenarios', roughly(all.scenarios)],
    ['Seeds', roughly(all.seeds)],
    ['Ticks', roughly(all.ticks)],
    ['Time played', duration(all.played_s)],
  ].map(([name, value]) => html('div', '', html('dt', '', name), html('dd', '', value))));
}

function missingRuns() {
  return page.batches.filter((job) => job.complete_shards < job.shard_count).map((job) =>
    html('p', 'alert',
      job.shard_count > 1
        ? `Only ${job.complete_shards} of ${job.shard_count} shards are complete: `
        : 'This command didn’t finish all its runs: ',
      html('code', '', job.command_line)));
}

function verdictSection() {
  const [tone, headline] = judge();
  document.title = `${headline} · Retick`;
  return html('section', { id: 'verdict', 'data-tone': tone },
    html('div', 'verdict',
      html('div', `seal ${tone}`, icon(tone)),
      html('div', '', html('h1', '', headline), provenance()),
      page.summary[0].runs && figures()),
    page.summary[0].runs && outcomeBar(),
    missingRuns());
}

function commandsSection() {
  return [
    page.batches.length && html('div', 'card padded stack',
      page.batches.map((job) => commandBox(job.command_line))),
    leftOut('batches', 'command'),
  ];
}

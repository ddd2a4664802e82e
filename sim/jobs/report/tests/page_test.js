// The report in a real browser. Usage: node page_test.js BUILD-FOLDER
'use strict';

const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { after, afterEach, before, describe, it } = require('node:test');
const { Browser } = require('./browser.js');

const build = path.resolve(process.argv[2]);
const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'retick-page-'));
const browser = new Browser(path.join(scratch, 'profile'));
const HOSTILE = '</script><img src=x onerror="document.title=\'hacked\'"><!-- {{data}} &amp; \'';
const [PLAYER, SLIDER] = ['.player', '.player input'];

/**
 * Runs a script in a new folder, and then makes its report.
 * @param {string} name
 * @param {string} script
 * @param {number} worstStatus
 * @returns {string} The page's path.
 */
function reportOf(name, script, worstStatus = 1) {
  const folder = path.join(scratch, name);
  fs.mkdirSync(folder);
  const prelude = `cp "$BUILD"/{sim/jobs/report/billboard,games/zoo/static-counter}.so "$TESTS/billboard.lua" .
    sql() { sqlite3 -bail retick-out/results.db "$1" || exit; }
    run() { retick run billboard.lua --record "$@"; (($? < 2)) || exit; }`;
  execFileSync('bash', ['-c', `${prelude}\n${script}\nretick report --time 0; (($? <= ${worstStatus}))`], {
    cwd: folder,
    env: { ...process.env, PATH: `${build}:${process.env.PATH}`, BUILD: build, TESTS: __dirname, HOSTILE },
  });
  return path.join(folder, 'retick-out', 'report.html');
}

/** @param {string} selector */
async function text(selector) {
  return (await browser.texts(selector))[0];
}

/**
 * @param {string} selector
 * @param {string} name
 * @returns {Promise<string[]>}
 */
function attributes(selector, name) {
  return browser.run((all, wanted) =>
    [...document.querySelectorAll(all)].map((e) => e.getAttribute(wanted)), selector, name);
}

/**
 * The colours at points of the first machine's screen, as six digits each.
 * @param {number[][]} points
 * @returns {Promise<string[]>}
 */
function coloursAt(...points) {
  return browser.run((all) => {
    const canvas = document.querySelector('.screen canvas');
    const scale = canvas.width / document.querySelector('.screen svg').viewBox.baseVal.width;
    // The browser warns of a canvas that is read more than once.
    const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext('2d');
    copy.drawImage(canvas, 0, 0);
    const { data } = copy.getImageData(0, 0, canvas.width, canvas.height);
    return all.map(([x, y]) => (Math.floor(y * scale) * canvas.width + Math.floor(x * scale)) * 4)
      .map((at) => [0, 1, 2].map((channel) => data[at + channel].toString(16).padStart(2, '0')).join(''));
  }, points);
}

/** Opens every card, and waits for their insides. */
async function openAll() {
  await browser.run(() => document.querySelectorAll('details').forEach((card) => { card.open = true; }));
  await browser.waitFor('main:not(:has(details > summary:only-child))');
}

describe('the page', () => {
  let [calm, failing] = ['', ''];

  before(async () => {
    calm = reportOf('calm', 'run --scenario calm');
    failing = reportOf('failing',
      'run --scenario parting --scenario calm --seeds 3; retick check ./static-counter.so');
    await browser.start();
  });
  afterEach(() => assert.deepEqual(browser.complaints, []));
  after(async () => {
    await browser.close();
    fs.rmSync(scratch, { recursive: true, maxRetries: 10 });
  });

  it('opens with the verdict, and groups findings by cause', async () => {
    await browser.open(failing);
    assert.equal(await text('main > :nth-child(2) h1'), '2 findings in 4 of 7 runs');
    assert.deepEqual(await browser.texts('.cause h3'), ['Unexplained desyncs', 'Unsaved state']);
    assert.match(await text('.diff caption'), /Ball\.age$/);
    assert.deepEqual(await browser.texts('.diff th'), ['server', 'ann']);
    const [right, wrong] = (await browser.texts('.diff th + td')).map(Number);
    assert.equal(right ^ wrong, 1);
    assert.equal(await text('.needle.bad'), `first bad tick ${right}`);
    assert.match((await browser.texts('.inside .command code'))[1], /^retick shrink retick-out\/traces\//);
  });

  it('is green when all passed, and says so when nothing ran', async () => {
    await browser.open(calm);
    assert.deepEqual(await browser.texts('.seal.passed + div h1'), ['The one run passed']);
    assert.deepEqual(await browser.texts('#findings'), []);
    await browser.open(reportOf('empty', 'mkdir retick-out; touch retick-out/results.db', 2));
    assert.deepEqual(await browser.texts('h1, h2'), ['No runs yet']);
  });

  it('is not green while shards are missing', async () => {
    await browser.open(reportOf('shard', 'run --scenario calm --seeds 2 --shard 1/2', 2));
    assert.deepEqual(await browser.texts('.seal.passed'), []);
    assert.match(await text('.alert'), /^Only 1 of 2 shards are complete/);
  });

  it('plays what each machine drew as the slider moves', async () => {
    await browser.open(calm, { hash: '#run-1@1000' });
    assert.equal(await text('.clock'), '1.00 s');
    assert.deepEqual(await browser.texts('.screen b'), ['ann', 'bob']);
    const ballsFollowTicks = async () => {
      const ticks = (await browser.texts('.screen figcaption span')).map((at) => Number(at.slice(5)));
      const balls = (await attributes('.screen circle', 'cx')).map((x) => Number(x) - 640);
      assert.equal(balls.length, 2);
      balls.forEach((x, index) => assert.ok(Math.abs(x - ticks[index]) <= 1, `${x}, ${ticks[index]}`));
      return balls[0];
    };
    const early = await ballsFollowTicks();
    for (let presses = 0; presses < 20; presses++) {
      await browser.press(SLIDER, 'ArrowRight');
    }
    assert.equal(await text('.clock'), '1.20 s');
    assert.ok(Math.abs(await ballsFollowTicks() - early - 12) <= 3);
    await browser.press(SLIDER, 'Home');
    assert.deepEqual(await browser.texts('.screen circle'), []);
    await browser.press(SLIDER, ' ');
    await browser.waitFor('.play[aria-label=Play]');
    assert.deepEqual(await browser.texts('.screen:last-child span'), ['not in a match']);
    assert.ok(parseFloat(await text('.clock')) >= 2.5);
  });

  it('draws each kind of shape where the game put it', async () => {
    await browser.open(calm, { hash: '#run-1@1000' });
    const shapes = await browser.run(() => [...document.querySelector('.screen svg').children].slice(1)
      .map((shape) => ['x', 'y', 'width', 'height'].map((side) => Math.round(shape.getBBox()[side]))));
    assert.deepEqual([shapes[0].slice(1), ...shapes.slice(1, 3)],
      [[280, 40, 40], [620, 355, 40, 10], [640, 353, 5, 7]]);
    assert.deepEqual(await coloursAt([738, 362], [732, 368], [742, 362]), ['ffff00', '000000', '000000']);
  });

  it('draws meshes in perspective, by depth and in their colours, under text and widgets', async () => {
    await browser.open(reportOf('scene', 'run --scenario scene --set terrain=100 --set "caption=$HOSTILE"'),
      { hash: '#run-1@1000' });
    assert.deepEqual(await attributes('.screen svg', 'viewBox'), ['0 0 800 450']);
    // At the distance of the blue square, a unit of the world is 25 of the screen.
    assert.deepEqual(await coloursAt([400, 225], [422, 225], [428, 225], [448, 225], [452, 225]),
      ['ff0000', 'ff0000', '0000ff', '0000ff', '102030']);
    assert.deepEqual(await coloursAt([600, 100], [600, 150]), ['ffff00', '00ffff']);
    const [dark, light, ground] = await coloursAt([125, 125], [275, 125], [400, 440]);
    assert.deepEqual([dark[0], light[0]], ['2', 'e']);
    assert.match(ground, /^00[89a-f].00$/);
    assert.deepEqual(await browser.texts('.screen text'), [HOSTILE, HOSTILE]);
    assert.deepEqual((await attributes('.screen text', 'x')).map((x) => Math.round(x)), [400, 120]);
    assert.deepEqual(await attributes('.screen rect, .screen ellipse', 'rx'), ['6', '30']);
  });

  it('marks faults and lifecycle events on the lane of their machine', async () => {
    await browser.open(calm, { hash: '#run-1@1600' });
    for (const [mark, lanes] of [['partitioned', ['ann']], ['lost', ['ann']], ['shown', ['ann', 'bob']],
      ['hidden', ['ann', 'bob']], ['forgotten', ['ann', 'bob']], ['predicted', ['ann', 'bob']]]) {
      assert.deepEqual(await browser.texts(`.lane:has(path.${mark}) b`), lanes, mark);
    }
    assert.match(await text('.events'), /^ann partitioned/);
    await browser.click('.overlay', 0.1);
    assert.ok(parseFloat(await text('.clock')) < 0.5);
  });

  it('copies commands, and links that lead back to the same moment', async () => {
    const clipboard = () => browser.run(() => navigator.clipboard.readText());
    await browser.open(failing);
    await browser.click('.inside .command .copy');
    await browser.waitFor('#announcer:not(:empty)');
    assert.match(await clipboard(), /^retick replay retick-out\/traces\/parting-\w+-\d\.rtk$/);

    await browser.open(failing);
    await browser.press('.cause + .cause summary', 'Enter');
    await browser.waitFor(`.cause + .cause ${PLAYER}`);
    assert.match(await text('.cause + .cause .field:has(.differs) code'), /barrel/);
    await browser.press(`.cause + .cause ${SLIDER}`, 'ArrowLeft');
    const time = await text('.cause + .cause .clock');
    await browser.click('.cause + .cause .tools .copy');
    await browser.waitFor('#announcer:not(:empty)');
    await browser.open(failing, { hash: new URL(await clipboard()).hash });
    assert.equal(await text('.cause + .cause .clock'), time);
  });

  it('has scenarios against seeds, states and plots', async () => {
    await browser.open(failing);
    assert.deepEqual(await browser.texts('.scenarios td.amount'), ['0 of 3', '0 of 1', '3 of 3']);
    assert.deepEqual(await attributes('.scenarios tr:last-child .cell', 'title'),
      ['seed 1: passed', 'seed 2: passed', 'seed 3: passed']);
    assert.ok((await browser.texts('#states-1 .never li')).includes('host-migrated'));
    assert.ok((await browser.texts('#states-1 .reached .name')).includes('packet-lost'));
    const runs = (await attributes('.plot:first-child .bars i', 'title'))
      .map((title) => parseInt(title.split(': ')[1]));
    assert.equal(runs.reduce((sum, some) => sum + some), 7);
    await browser.click('.scenarios tr:nth-child(2) a.cell');
    await browser.waitFor('.cause + .cause details[open]');
  });

  it('tells new, lasting and fixed findings apart over commits', async () => {
    await browser.open(reportOf('history', `git init -q
      commit() { git -c user.name=a -c user.email=a@example.org commit -q --allow-empty -m "$1"; }
      commit 1; run --scenario parting; commit 2; run --scenario parting
      commit 3; sed -i '/ann:corrupt/d' billboard.lua; run --scenario parting --scenario "named $HOSTILE"`));
    assert.equal(await text('.lede a'), '1 new, 0 lasting, 1 fixed');
    assert.deepEqual(await attributes('.history tbody .cell', 'class'),
      ['untested', 'untested', 'new', 'new', 'lasting', 'fixed'].map((change) => `cell ${change}`));
  });

  it('shows the platform matrix, and never a skipped target as passed', async () => {
    await browser.open(reportOf('matrix', `run --scenario parting --scenario calm --seeds 2
      sql "UPDATE runs SET game = 'a', target = iif(outcome = 'failed', 's390x', 'gcc');
           UPDATE runs SET target = 'wasm32', outcome = 'skipped', note = 'install lld'
           WHERE target = 'gcc' AND seed = 2"`));
    const rows = (await browser.texts('.platforms tbody tr')).map((row) => row.replace(/tick \d+/, 'N'));
    assert.deepEqual(rows.sort(), ['gccsame', 's390xdiffers at NBall.age', 'wasm32skippedinstall lld']);
  });

  it('keeps markup, quotes and control characters as text', async () => {
    const page = reportOf('hostile', `run --scenario "named $HOSTILE" --scenario calm --set "caption=$HOSTILE"
      H="'\${HOSTILE//\\'/\\'\\'}' || char(7) || CAST(x'ff' AS TEXT)"
      sql "UPDATE findings SET cause = $H, field = $H, system = $H, detail = $H, output = $H, known_note = $H;
           UPDATE runs SET game = $H; UPDATE invocations SET git_commit = $H, command_line = $H;
           UPDATE reached SET name = $H WHERE name = 'gap'; INSERT INTO warnings VALUES (9, 1, $H)"`);
    await browser.open(page);
    await openAll();
    assert.deepEqual(await browser.texts('img, body script:nth-of-type(3)'), []);
    assert.match(await browser.run(() => document.title), /^1 finding/);
    assert.equal(await text('.screen text'), HOSTILE);
    assert.equal(await text('.screen b'), '<b>&amp;</script>');
    assert.equal(await text('.title .dotted span'), `named ${HOSTILE}`);
    for (const place of ['.cause h3', '.title code', '.inside pre', '.never li', '#commands code']) {
      assert.equal(await text(place), `${HOSTILE}\\x07\\xff`, place);
    }
    assert.ok((await text('.inside .prose')).includes(`${HOSTILE}\\x1b[31m`));
    await browser.open(page, { width: 360 });
    await openAll();
    assert.equal(await browser.run(() => document.documentElement.scrollWidth - innerWidth <= 0), true);
  });

  it('fits a narrow window, and follows the system into the dark', async () => {
    const isLight = async () => parseInt((await browser.run(() =>
      getComputedStyle(document.body).backgroundColor)).slice(4)) > 128;
    await browser.open(failing, { width: 360, scheme: 'dark' });
    await openAll();
    assert.equal(await browser.run(() => document.documentElement.scrollWidth - innerWidth <= 0), true);
    assert.equal(await isLight(), false);
    await browser.press('#theme', 'Enter');
    assert.equal(await isLight(), true);
  });

  it('stays under 5 MB with 100,000 runs, and says what it left out', async () => {
    const page = reportOf('many', `run --scenario calm --set confetti=20; sql ".read '$TESTS/many.sql'"
      for copy in {0..59}; do cp retick-out/traces/calm* retick-out/traces/$copy.rtk; done
      sql "UPDATE findings SET trace = (id % 60) || '.rtk'"`);
    const size = fs.statSync(page).size;
    assert.ok(size > 4e6 && size < 5e6, String(size));
    await browser.open(page);
    assert.equal(await text('h1'), '5,000 findings in 5,263 of 100,000 runs');
    const shown = (await browser.texts('#findings details')).length;
    assert.ok(shown > 100);
    assert.match(await text('#findings .left-out'),
      new RegExp(`leaves out ${(5000 - shown).toLocaleString('en-US')} findings`));
    const id = await browser.run(() => page.findings.find((found) => !page.timelines[found.timeline]).id);
    await browser.open(page, { hash: `#finding-${id}` });
    assert.match(await text(`#finding-${id} .inside`), /left out to keep the page small.*retick report retick-out/);
  });
});

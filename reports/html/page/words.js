// Numbers, times and causes, as people read them.

/** @param {number} value */
function number(value) {
  return value.toLocaleString('en-US');
}

/**
 * @param {number} value
 * @param {string} noun
 */
function count(value, noun) {
  return `${number(value)} ${noun}${value === 1 ? '' : 's'}`;
}

/** @param {number} value */
function roughly(value) {
  return value < 1e5 ? number(value)
    : value.toLocaleString('en-US', { notation: 'compact', maximumFractionDigits: 1 });
}

/** @param {number} seconds */
function duration(seconds) {
  return seconds < 120 ? `${seconds} s`
    : seconds < 7200 ? `${Math.round(seconds / 60)} min`
      : `${number(Math.round(seconds / 3600))} h`;
}

/** @param {number} bytes In a second. */
function rate(bytes) {
  const [scale, unit] = bytes < 1e3 ? [1, 'B'] : bytes < 1e6 ? [1e3, 'kB'] : [1e6, 'MB'];
  return `${Number((bytes / scale).toPrecision(3))} ${unit}/s`;
}

/** @param {string} time As the database has it. */
function moment(time) {
  return `${time.slice(0, 10)} ${time.slice(11, 16)} UTC`;
}

/** @param {Commit} commit */
function commitName(commit) {
  return commit.git_commit ? commit.git_commit.slice(0, 7) + (commit.git_dirty ? '*' : '')
    : 'no commit';
}

/** @param {FieldName} name */
function fieldName(name) {
  return name.entity === undefined ? name.field : `entity ${name.entity}  ${name.field}`;
}

/** @type {Map<string, [title: string, meaning: string]>} */
const CAUSES = new Map([
  ['unsaved-state', ['Unsaved state',
    'The simulation depends on state that a rollback doesn’t restore']],
  ['uninitialized', ['Uninitialized memory', 'The simulation reads memory that was never written']],
  ['address', ['Addresses', 'The simulation depends on memory addresses']],
  ['clock', ['Clocks', 'The simulation reads a clock, which differs between machines']],
  ['random', ['Randomness', 'The simulation uses random numbers that differ between machines']],
  ['environment', ['Environment',
    'The simulation depends on files or settings that differ between machines']],
  ['presentation', ['Presentation', 'Rendering or audio code affects the simulation']],
  ['float-environment', ['Float environment', 'Machines round or flush floats differently']],
  ['side-effect', ['Side effects', 'Saving or inspecting the game state changes it']],
  ['out-of-memory', ['Out of memory', 'The game used up its heap']],
  ['platform', ['Platform', 'Another compiler or processor gives a different result']],
  ['unknown', ['Unexplained desyncs', 'Machines diverged, and the cause wasn’t found']],
  ['desync', ['Desyncs', 'Machines computed different state for the same tick']],
  ['crash', ['Crashes', 'The game was killed by a signal, or called exit']],
  ['hang', ['Hangs', 'A call into the game didn’t return in time']],
  ['invariant', ['Broken invariants', 'A rule of the game or of the runtime didn’t hold']],
  ['expectation', ['Failed expectations', 'A scenario didn’t see what it expected']],
]);

/**
 * From the best to the worst. A cell's severity counts from 1.
 * @type {[Outcome, string][]}
 */
const OUTCOMES = [
  ['passed', 'passed'],
  ['skipped', 'skipped'],
  ['known', 'known'],
  ['error', 'without a verdict'],
  ['failed', 'failed'],
];

// The form of the page's data, for the type checker. The queries make the lists, and the command
// adds the timelines. Seeds are text, as they have more digits than a number holds.

/** @typedef {'passed' | 'skipped' | 'known' | 'error' | 'failed'} Outcome */
/** @typedef {'new' | 'lasting' | 'fixed' | 'absent'} Change */

/**
 * @typedef {object} Page
 * @property {string} version
 * @property {string} program How the command line named Retick.
 * @property {string} [out_option]
 * @property {Record<string, number>} left_out For each list, the rows that had no room.
 * @property {[Summary]} summary
 * @property {{command_line: string, shard_count: number, complete_shards: number}[]} batches
 * @property {{heading: string, faults: number, runs: number}[]} causes
 * @property {Finding[]} findings
 * @property {{message: string, runs: number, scenario: string, reproduce: string}[]} errors
 * @property {{message: string, runs: number, scenario: string}[]} warnings
 * @property {Traced[]} named The traces on the command line.
 * @property {(Traced & {id: number, scenario: string, seed: string, game?: string})[]} recorded
 * @property {Platform[]} platforms
 * @property {{first: string, last: string}[]} seeds The columns of the scenarios' grid.
 * @property {Scenario[]} scenarios
 * @property {State[]} states
 * @property {Bin[]} depths
 * @property {Bin[]} bandwidths
 * @property {Commit[]} commits
 * @property {Story[]} changes
 * @property {(Timeline | {error: string} | null)[]} timelines Null if it had no room.
 */

/**
 * @typedef {Record<Outcome | 'runs' | 'scenarios' | 'seeds' | 'faults' | 'known_faults' |
 *   'unfinished' | 'ticks' | 'played_s' | 'stored_runs' | 'commits', number>} Summary
 */

/**
 * @typedef {object} Traced
 * @property {string} [trace] Its path as it was stored.
 * @property {string} [trace_word] Where it is now, quoted for a shell.
 * @property {number} [timeline]
 * @property {string} [reproduce]
 */

/**
 * @typedef {Traced & {
 *   id: string, heading: string, runs: number, known: number, known_note?: string,
 *   scenario: string, seed: string, seeds: string[], game?: string, target?: string,
 *   kind: string, check_name?: string, machine?: string, field?: string, system?: string,
 *   message: string, detail?: string, file?: string, line?: number, tick?: number,
 *   output?: string, output_cut?: number, change?: Change,
 *   shrunk_path?: string, shrunk_text?: string, shrunk_actions?: number}} Finding
 */

/**
 * @typedef {{game?: string, target: string, toolchain?: string, outcome: Outcome, note?: string,
 *   runs: number, alike: number, fault?: string, field?: string, tick?: number}} Platform
 * @typedef {[column: number, severity: number, runs: number, bad: number, seed?: string,
 *   fault?: string | null]} Cell
 * @typedef {{scenario: string, game?: string, runs: number, bad: number, cells: Cell[]}} Scenario
 * @typedef {{game?: string, name: string, times: number, runs: number,
 *   possible_runs: number}} State
 * @typedef {{low: number, width: number, runs: number, most: number, scenario: string,
 *   seed: string}} Bin
 * @typedef {{number: number, git_commit?: string, git_dirty?: number, last_run_at: string,
 *   runs: number, new: number, lasting: number, fixed: number}} Commit
 * @typedef {{id: string, scenario: string, kind: string, field?: string, message: string,
 *   steps: [commit: number, change: Change, runs: number][]}} Story
 */

/**
 * @typedef {object} Timeline
 * @property {string} [game]
 * @property {string} [scenario]
 * @property {number} start_us
 * @property {number} column_us
 * @property {number} columns
 * @property {boolean} rerun Whether it has packets, lifecycle events and drawings.
 * @property {{kind: string, message?: string, machine?: string, tick?: number}} [finding]
 * @property {Lane[]} lanes
 * @property {[column: number, lane: number, kind: string][]} actions
 * @property {Record<string, number>} palette
 * @property {Record<number, PackedMesh>} [meshes] Those that had room.
 * @property {string[]} notes
 * @property {{machines: string[], rows: FieldName[], count: number}} differing
 * @property {Fields} [fields]
 */

/**
 * Each list of numbers has one for each column.
 * @typedef {object} Lane
 * @property {string} name
 * @property {number[]} advance Of the confirmed tick, modulo 2^32.
 * @property {number[]} lead Of the predicted tick over that.
 * @property {number[]} state
 * @property {number[]} rollbacks
 * @property {number[]} depth
 * @property {number[]} lost
 * @property {number[]} sent
 * @property {[column: number, kind: string, count: number, entity: number,
 *   handler: string][]} events
 * @property {[column: number, ...items: (Shape | number)[]][]} [frames]
 */

/**
 * A kind, a colour and coordinates. A text's words follow its height. A mesh has its number, whether
 * it has a material, and its transform by columns. A camera is x, y and height; then, unless they
 * are the usual ones, the screen's size; and then z, whether it has perspective, and its rotation.
 * @typedef {number[]} Shape
 * @typedef {{low: number[], size: number[], points: number[], indices: number[], colors?: string,
 *   uvs?: number[], texture?: [width: number, height: number, pixels: string]}} PackedMesh
 * @typedef {{field: string, entity?: number, values?: string[]}} FieldName
 * @typedef {{names: FieldName[], last_tick: number,
 *   tracks: {machine: string, playing: boolean, values: (string | 0 | null)[][]}[]}} Fields
 */

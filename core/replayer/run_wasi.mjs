// Runs a WASI program: node run_wasi.mjs PROGRAM [ARGUMENT...]
// It sees the working folder, for a game's assets, and the folders of the absolute paths it is given.
import { readFileSync } from "node:fs";
import { dirname, isAbsolute } from "node:path";
import { WASI } from "node:wasi";

const args = process.argv.slice(2);
/** @type {Record<string, string>} */
const preopens = { ".": process.cwd() };
for (const folder of args.filter(isAbsolute).map((path) => dirname(path))) {
  preopens[folder] = folder;
}
const wasi = new WASI({ version: "preview1", args, preopens, returnOnExit: true });
const { instance } = await WebAssembly.instantiate(readFileSync(args[0]), {
  wasi_snapshot_preview1: wasi.wasiImport,
});
process.exitCode = wasi.start(instance);

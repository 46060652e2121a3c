// The watchdog: one thread for the whole process, which keeps running while any of its loops is blocked.
'use strict';

const { readFileSync } = require('node:fs');
const path = require('node:path');
const { BroadcastChannel } = require('node:worker_threads');
const { CHANNEL } = require('./shared.js');
const { Inspector } = require('./inspector.js');
const { Sources } = require('./sources.js');
const { attempt } = require('./task.js');
const { Watch } = require('./watch.js');

/**
 * @typedef {object} Orders
 * @property {import('./shared.js').Registration} loop the main thread's
 * @property {string} socket
 * @property {string} script the program's entry, or ''
 * @property {string} workload its name, if the environment gives one
 */

/** The name of the package that holds a script, or else the script's own. @param {string} script */
function defaultName(script) {
  for (let folder = script; folder !== path.dirname(folder); folder = path.dirname(folder)) {
    const manifest = path.join(folder, 'package.json');
    const name = attempt(() => JSON.parse(readFileSync(manifest, 'utf8').trim()).name, undefined);
    if (name && typeof name === 'string') return name;
  }
  return path.parse(script).name || 'node';
}

/** @param {Orders} orders */
function run({ loop, socket, script, workload }) {
  workload ||= defaultName(script);
  const inspector = new Inspector();
  const sources = new Sources(script);
  /** @type {Set<Watch>} */
  const workers = new Set();

  // The open channel also keeps this thread alive.
  new BroadcastChannel(CHANNEL).onmessage = (/** @type {any} */ { data }) => {
    /** @type {Watch} */
    const watch = new Watch(data, { socket, workload, sources, inspector, onLeave: () => workers.delete(watch) });
    workers.add(watch);
  };
  const main = new Watch(loop, {
    socket,
    workload,
    sources,
    inspector,
    async onLeave() {
      await Promise.all([...workers].map((watch) => watch.leave()));
      inspector.close();
    },
  });
  process.on('exit', () => {
    inspector.close();
    for (const watch of [main, ...workers]) watch.release();
  });
}

module.exports = { run };

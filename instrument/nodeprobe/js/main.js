// The probe's entry. Node loads it in every process and worker thread, and it loads itself as the watchdog.
'use strict';

const threads = require('node:worker_threads');

/** Programs that only start the service. */
const LAUNCHER = /(^|\/)(npm|npx|yarn|yarnpkg|pnpm|pnpx|corepack)(-cli|-prefix|-[\d.]+)?(\.[cm]?js)?$/;
const LAUNCHER_HOME = /\/(bin|\.bin|releases|corepack\/dist)\/[^/]+$/;
/** Set in a process that has a watchdog; worker threads inherit it. */
const WATCHED = 'loopscope.watched';

/** @param {unknown} reason */
function reportOff(reason) {
  const message = reason instanceof Error ? reason.message : reason;
  /** @type {any} */ (process)._rawDebug('%s', `loopscope: process ${process.pid} is not traced: ${message}`);
}

/** @param {import('./shared.js').Registration} loop @param {string} socket @param {string} script */
function startWatchdog(loop, socket, script) {
  const { LOOPSCOPE_WORKLOAD, OTEL_SERVICE_NAME } = process.env;
  /** @type {import('./watchdog.js').Orders} */
  const orders = { loop, socket, script, workload: LOOPSCOPE_WORKLOAD || OTEL_SERVICE_NAME || '' };
  const watchdog = new threads.Worker(__filename, {
    name: 'loopscope',
    workerData: { loopscopeWatchdog: orders },
    // The program's preloads must not run in it, and its streams must not be piped to the program's.
    env: {},
    execArgv: [],
    stdout: true,
    stderr: true,
    resourceLimits: { maxYoungGenerationSizeMb: 2 },
  });
  watchdog.unref();
  watchdog.on('error', (error) => {
    require('./recorder.js').abandon();
    reportOff(error);
  });
  threads.setEnvironmentData(WATCHED, true);
}

/** @param {string} socket */
function attach(socket) {
  const { CHANNEL, HANDLE } = require('./shared.js');
  if (Symbol.for(HANDLE) in process) return;
  if (process.permission)
    throw new Error("Node's permission model denies what the probe needs; run without it to trace");
  const script = process.argv[1]?.startsWith('/') ? process.argv[1] : '';
  const recorder = require('./recorder.js');
  const loop = recorder.prepare();
  if (threads.isMainThread) {
    startWatchdog(loop, socket, script);
  } else {
    const channel = new threads.BroadcastChannel(CHANNEL);
    channel.postMessage(loop);
    channel.close();
  }
  recorder.start(loop.origin, script);
}

function isService() {
  if (threads.isMainThread) return !(LAUNCHER.test(process.argv[1]) && LAUNCHER_HOME.test(process.argv[1]));
  // Node's thread for loader hooks has no parent port.
  return threads.getEnvironmentData(WATCHED) === true && threads.parentPort !== null && !threads.isInternalThread;
}

if (threads.workerData?.loopscopeWatchdog) {
  require('./watchdog.js').run(threads.workerData.loopscopeWatchdog);
} else if (process.env.LOOPSCOPE_SOCKET && isService()) {
  try {
    attach(process.env.LOOPSCOPE_SOCKET);
  } catch (error) {
    reportOff(error);
  }
}

'use strict';

const { validateInteger } = require('../internal/validate.js');

const native = binding('os');

/** /proc/stat counts in hundredths of a second. */
const MS_PER_CLOCK_TICK = 10;

/** @param {string} path @returns {string} */
const readText = (path) => require('../fs/index.js').readFileSync(path, 'utf8');

/** @param {string} field */
const memory = (field) => 1024 * Number(readText('/proc/meminfo').match(`${field}: *(\\d+)`)?.[1] ?? 0);

function cpus() {
  const descriptions = readText('/proc/cpuinfo').split('\n\n');
  const lines = readText('/proc/stat').match(/^cpu\d.*/gm) ?? [];
  return lines.map((line, i) => {
    const [, user, nice, sys, idle, , irq] = line.split(' ').map((ticks) => Number(ticks) * MS_PER_CLOCK_TICK);
    return {
      model: descriptions[i]?.match(/^model name\s*: (.*)/m)?.[1] ?? 'unknown',
      speed: Math.trunc(Number(descriptions[i]?.match(/^cpu MHz\s*: (.*)/m)?.[1] ?? 0)),
      times: { user, nice, sys, idle, irq },
    };
  });
}

function networkInterfaces() {
  /** @type {Record<string, object[]>} */
  const interfaces = {};
  for (const { name, index, address, netmask, mac, internal, cidr, linkLocal } of native.addresses()) {
    const family = address.includes(':') ? 'IPv6' : 'IPv4';
    const scope = family === 'IPv6' ? { scopeid: linkLocal ? index : 0 } : {};
    (interfaces[name] ??= []).push({
      address,
      netmask,
      family,
      mac: mac || '00:00:00:00:00:00',
      internal,
      cidr,
      ...scope,
    });
  }
  return interfaces;
}

function userInfo() {
  const { uid, gid, username, homedir } = native.user();
  const account = readText('/etc/passwd')
    .split('\n')
    .find((line) => line.startsWith(`${username}:`));
  return { uid: +uid, gid: +gid, username, homedir, shell: account?.split(':')[6] ?? null };
}

function tmpdir() {
  const { TMPDIR, TMP, TEMP } = process.env;
  return (TMPDIR || TMP || TEMP || '/tmp').replace(/(.)\/$/, '$1');
}

/** @param {number} pid @param {number} [priority] */
function setPriority(pid, priority) {
  if (priority === undefined) [pid, priority] = [0, pid];
  validateInteger(pid, 'pid');
  validateInteger(priority, 'priority', -20, 19);
  native.setPriority(pid, priority);
}

function getPriority(pid = 0) {
  validateInteger(pid, 'pid');
  return native.getPriority(pid);
}

const signals = native.signals();
const errno = native.errno();

module.exports = {
  EOL: '\n',
  devNull: '/dev/null',
  constants: {
    // Some numbers have two names.
    signals: Object.assign(signals, { SIGIOT: signals.SIGABRT, SIGPOLL: signals.SIGIO }),
    errno: Object.assign(errno, { EWOULDBLOCK: errno.EAGAIN, EOPNOTSUPP: errno.ENOTSUP }),
    priority: {
      PRIORITY_LOW: 19,
      PRIORITY_BELOW_NORMAL: 10,
      PRIORITY_NORMAL: 0,
      PRIORITY_ABOVE_NORMAL: -7,
      PRIORITY_HIGH: -14,
      PRIORITY_HIGHEST: -20,
    },
  },
  arch: () => process.arch,
  availableParallelism: () => native.parallelism(),
  cpus,
  endianness: () => (new Uint8Array(Uint16Array.of(1).buffer)[0] === 1 ? 'LE' : 'BE'),
  freemem: () => memory('MemAvailable'),
  getPriority,
  homedir: () => process.env.HOME ?? native.user().homedir,
  hostname: () => native.uname().hostname,
  loadavg: () => native.sysinfo().load,
  machine: () => native.uname().machine,
  networkInterfaces,
  platform: () => process.platform,
  release: () => native.uname().release,
  setPriority,
  tmpdir,
  totalmem: () => memory('MemTotal'),
  type: () => native.uname().type,
  uptime: () => native.sysinfo().uptime,
  userInfo,
  version: () => native.uname().version,
};

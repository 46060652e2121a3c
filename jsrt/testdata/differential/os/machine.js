const os = require('os');
const { show } = require('../outcome.js');

const steady = ['arch', 'platform', 'type', 'release', 'version', 'machine', 'hostname', 'homedir', 'endianness', 'totalmem'];
show(
  ...steady.map((name) => os[name]),
  () => [os.EOL, os.devNull, os.getPriority(), os.userInfo()],
  () => [os.freemem() > 0, os.uptime() > 0, os.availableParallelism() > 0, os.loadavg().map(Number.isFinite)],
  () => os.cpus().map(({ model, speed, times }) => [typeof model, typeof speed, Object.keys(times)]),
  () => os.networkInterfaces().lo,
  () => [Object.entries(os.constants.signals).sort(), os.constants.priority],
  () => ['ENOENT', 'EAGAIN', 'EWOULDBLOCK', 'ENOTSUP', 'EOPNOTSUPP'].map((name) => os.constants.errno[name]),
  () => ['/a/', '/', ''].map((directory) => Object.assign(process.env, { TMPDIR: directory }) && os.tmpdir()),
  () => os.setPriority(99),
);

// What the network programs share. Scenarios run one at a time. The two ends of a connection race,
// so each keeps its own list of events, which is printed when the scenario has ended.
const net = require('net');

const show = (...values) => console.log(...values.map((each) => (typeof each === 'string' ? each : JSON.stringify(each))));

// Unlike events.once, an 'error' does not reject it.
const event = (emitter, type) => new Promise((resolve) => emitter.once(type, (...args) => resolve(args)));

async function listen(server) {
  await event(server.listen(0, '127.0.0.1'), 'listening');
  return { host: '127.0.0.1', port: server.address().port };
}

function record(emitter, types, seen = []) {
  for (const type of types.split(' ')) {
    emitter.on(type, (value) => {
      const detail = value instanceof Error ? value.code : typeof value === 'boolean' ? value : undefined;
      seen.push(detail === undefined ? type : `${type}:${detail}`);
    });
  }
  return seen;
}

async function text(stream) {
  const chunks = [];
  stream.on('data', (chunk) => chunks.push(chunk));
  await event(stream, 'end');
  return Buffer.concat(chunks).toString('latin1');
}

// Sends bytes and returns all that comes back until the server closes.
async function exchange(address, bytes, { end = false } = {}) {
  const socket = net.connect(address).on('error', () => {});
  let received = '';
  socket.on('data', (chunk) => (received += chunk.toString('latin1')));
  socket[end ? 'end' : 'write'](bytes, 'latin1');
  await event(socket, 'close');
  return received.replace(/Date: .* GMT/g, 'Date: D');
}

function throws(action) {
  try {
    action();
    show('no error');
  } catch (error) {
    show(error.name, error.code ?? '', error.message);
  }
}

async function run(scenarios) {
  process.exitCode = 1; // until every scenario has ended
  for (const [name, scenario] of Object.entries(scenarios)) {
    console.log(`# ${name}`);
    await scenario();
  }
  process.exitCode = 0;
}

module.exports = { event, exchange, listen, record, run, show, text, throws };

const { AsyncLocalStorage } = require('async_hooks');
const fs = require('fs');
const net = require('net');
const os = require('os');
const path = require('path');
const { event, listen, record, run, show, text } = require('./support/scenario.js');

const ALL = 'lookup connectionAttempt connectionAttemptFailed connect ready data end finish drain error close';

async function pair(serverOptions, clientOptions) {
  const server = net.createServer(serverOptions);
  const client = net.connect({ ...(await listen(server)), ...clientOptions });
  const [[peer]] = await Promise.all([event(server, 'connection'), event(client, 'connect')]);
  server.close();
  return { client, peer };
}

run({
  async echo() {
    let served;
    const server = net.createServer((peer) => (served = record(peer.pipe(peer), ALL)));
    const client = net.connect(await listen(server));
    const seen = record(client, ALL);
    show(client.connecting, client.pending, client.readyState);
    client.write('héllo', () => seen.push('written'));
    show(client.bytesWritten, client.bufferSize);
    client.once('data', () => client.end());
    await event(client, 'close');
    await event(server.close(), 'close');
    show(seen, served.slice(0, 2), client.bytesRead, client.bytesWritten, client.readyState, server.address());
  },
  async addresses() {
    const { client, peer } = await pair();
    show(client.localPort === peer.remotePort, peer.remoteAddress, peer.localFamily, Object.keys(client.address()));
    client.destroy();
    await event(peer, 'close');
    show(peer.remoteAddress, peer.localAddress, client.address());
  },
  async halfClose() {
    const { client, peer } = await pair({ allowHalfOpen: true });
    client.end('question');
    show(await text(peer), peer.readyState);
    peer.end('616e73776572', 'hex');
    show(await text(client));
  },
  async writeAfterPeerEnded() {
    const { client, peer } = await pair();
    peer.end();
    await event(client.resume(), 'finish');
    show(await new Promise((resolve) => client.write('late', (error) => resolve([error.code, error.message]))));
  },
  async backpressure() {
    const { client, peer } = await pair({ pauseOnConnect: true });
    const size = 32 << 20;
    show(client.write(Buffer.alloc(size)), client.writableNeedDrain, peer.bytesRead);
    let received = 0;
    peer.on('data', (chunk) => (received += chunk.length)).resume();
    await event(client, 'drain');
    client.end();
    await event(peer, 'close');
    show(received === size);
  },
  async destroyWhileWriting() {
    const { client, peer } = await pair({ pauseOnConnect: true });
    const seen = record(client, 'error close');
    client.write(Buffer.alloc(32 << 20), (error) => seen.push(`written:${error?.code}`));
    await event(client.destroy(), 'close');
    peer.destroy();
    show(seen);
  },
  async reset() {
    const { client, peer } = await pair();
    const seen = record(peer, ALL);
    peer.on('error', (error) => show(error.message, error.errno, error.syscall));
    client.resetAndDestroy();
    await event(peer, 'close');
    show(seen);
  },
  async timeout() {
    const { client, peer } = await pair();
    await event(client.setTimeout(10), 'timeout');
    show(client.timeout, client.destroyed);
    peer.destroy();
    await event(client, 'close');
  },
  async refused() {
    const server = net.createServer();
    const { port } = await listen(server);
    server.close();
    for (const lookup of [[{ address: '127.0.0.1', family: 4 }], [1, 2].map((n) => ({ address: `127.0.0.${n}`, family: 4 }))]) {
      const client = net.connect({ port, host: 'name', autoSelectFamilyAttemptTimeout: 60_000, lookup: (_host, _options, done) => setImmediate(done, null, lookup) });
      const seen = record(client, ALL);
      client.on('error', (error) => show(error.name, error.message.replace(port, 'PORT'), error.errors?.length));
      client.write('x', (error) => seen.push(`written:${error.code}`));
      await event(client, 'close');
      show(seen);
    }
  },
  async reconnect() {
    const server = net.createServer((peer) => peer.end('hi'));
    const address = await listen(server);
    const client = new net.Socket();
    for (let i = 0; i < 2; i++) {
      const received = text(client.connect(address));
      await event(client, 'close');
      show(await received);
    }
    server.close();
  },
  async unix() {
    const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'net-'));
    const file = path.join(folder, 's');
    const server = net.createServer((peer) => peer.end('over unix')).listen(file);
    show(server.address() === file, await text(net.connect(file)));
    const [inUse] = await event(net.createServer().listen(file), 'error');
    await event(server.close(), 'close');
    const [missing] = await event(net.connect(file), 'error');
    show(inUse.message.replace(file, 'F'), missing.message.replace(file, 'F'), fs.existsSync(file));
    fs.rmdirSync(folder);
  },
  async serverLimits() {
    const server = net.createServer();
    server.maxConnections = 0;
    const address = await listen(server);
    const [error] = await event(net.createServer().listen(address), 'error');
    show(error.message.replace(address.port, 'PORT'), Object.keys(error));
    net.connect(address).on('error', () => {});
    show(Object.keys((await event(server, 'drop'))[0]));
    await event(server.close(), 'close');
    show((await new Promise((resolve) => server.close(resolve))).code);
  },
  async onread() {
    let received = '';
    const callback = (length, buffer) => void (received += `${buffer.toString('utf8', 0, length)}|`);
    const { client, peer } = await pair({}, { onread: { buffer: Buffer.alloc(4), callback } });
    peer.end('0123456789');
    await event(client, 'close');
    show(received);
  },
  async signal() {
    const controller = new AbortController();
    const { client } = await pair({}, { signal: controller.signal });
    const seen = record(client, ALL);
    controller.abort();
    await event(client, 'close');
    show(seen);
  },
  async context() {
    const storage = new AsyncLocalStorage();
    const server = net.createServer((peer) => {
      show('connection', storage.getStore());
      peer.on('data', () => show('server data', storage.getStore())).on('data', () => peer.end('x'));
    });
    const address = await storage.run('server', () => listen(server));
    const client = storage.run('client', () => net.connect(address));
    for (const type of ['data', 'close']) client.on(type, () => show(type, storage.getStore()));
    client.write('x');
    await event(client, 'close');
    server.close();
  },
  async unreferenced() {
    const { client, peer } = await pair();
    client.unref();
    peer.unref();
    net.createServer().unref().listen(0, '127.0.0.1');
  },
});

const { AsyncLocalStorage } = require('async_hooks');
const http = require('http');
const net = require('net');
const { event, listen, record, run, show, text, throws } = require('../net/support/scenario.js');

const REQUEST_EVENTS = 'socket continue information response upgrade abort error close';
const OK = 'HTTP/1.1 200 OK\r\n';

async function against(reply, options) {
  const server = net.createServer((peer) => peer.on('error', () => {}).once('data', () => peer.end(reply)));
  const req = http.get({ ...(await listen(server)), agent: false, ...options });
  const seen = record(req, REQUEST_EVENTS);
  const closed = [event(req, 'close')];
  const ofResponse = [];
  req.on('response', (res) => {
    closed.push(event(res, 'close'));
    record(res, 'aborted end error close', ofResponse).push(res.statusCode, res.statusMessage, res.httpVersion);
    res.on('data', (data) => ofResponse.push(`${data}`)).on('end', () => ofResponse.push(res.trailers));
  });
  await closed[0];
  await closed[1];
  show(seen, ofResponse);
  server.close();
}

async function sent(options, send) {
  const server = net.createServer();
  const address = await listen(server);
  const req = http.request({ ...address, ...options }).on('error', () => {});
  req.on('finish', () => req.socket.end());
  send(req);
  const [peer] = await event(server, 'connection');
  show([(await text(peer)).replace(address.port, 'PORT')]);
  await event(req, 'close');
  server.close();
}

const get = (options) => new Promise((resolve) => http.get(options, (res) => resolve(text(res))));

run({
  async responses() {
    await against(`${OK}Content-Length: 2\r\n\r\nhi`);
    await against(`${OK}Transfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\nT: v\r\n\r\n`);
    await against('HTTP/1.0 404\r\n\r\nuntil the end');
    await against(`${OK}Content-Length: 2\r\n\r\n`, { method: 'HEAD' });
    await against('HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early\r\n\r\nHTTP/1.1 204 None\r\n\r\n');
    await against(`${OK}Content-Length: 5\r\n\r\nhi`);
    await against('');
    await against('garbage');
    await against(`${OK}X: ${'a'.repeat(200)}\r\n\r\n`, { maxHeaderSize: 100 });
    await against(`${OK}Content-Length: 1\r\nContent-Length: 2\r\n\r\n`);
    await against('HTTP/1.1 101 Go\r\nConnection: upgrade\r\nUpgrade: x\r\n\r\n');
  },
  async requests() {
    await sent({ path: '/a?b', auth: 'u:p' }, (req) => req.end());
    await sent({ method: 'post', agent: false }, (req) => req.end('é'));
    await sent({ method: 'POST' }, (req) => req.end());
    await sent({ method: 'PUT', headers: { Cookie: ['a', 'b'] } }, (req) => (req.write('a'), req.end('b')));
    await sent({ headers: ['A', '1', 'A', '2'] }, (req) => req.end());
    await sent({ method: 'POST', setDefaultHeaders: false }, (req) => req.end('x'));
    await sent({ createConnection: net.connect }, (req) => req.end());
  },
  arguments() {
    const options = [{ path: '/a b' }, { method: 'a b' }, { method: 1 }, { agent: 1 }, { host: 1 }, { timeout: 'x' }];
    for (const each of [...options, { protocol: 'ftp:' }, 'nonsense']) throws(() => http.request(each));
    throws(() => new http.Agent({ scheduling: 'x' }));
    throws(() => new http.Agent({ maxTotalSockets: 0 }));
  },
  async interrupted() {
    const server = http.createServer((req, res) => req.url === '/begun' && res.write('x'));
    const address = await listen(server);
    const cases = [
      [{}, (req) => req.destroy()],
      [{}, (req) => req.abort()],
      [{}, (req) => server.once('request', () => req.destroy(Object.assign(new Error(), { code: 'MINE' })))],
      [{ timeout: 10 }, (req) => req.on('timeout', () => req.destroy())],
      [{ signal: AbortSignal.abort() }, () => {}],
      [{ path: '/begun' }, (req) => req.on('response', () => req.destroy())],
    ];
    for (const [options, interrupt] of cases) {
      const req = http.get({ ...address, agent: false, ...options });
      const seen = record(req, REQUEST_EVENTS);
      interrupt(req);
      await event(req, 'close');
      show(seen);
    }
    server.close().closeAllConnections();
  },
  async agent() {
    const storage = new AsyncLocalStorage();
    let connections = 0;
    const server = http.createServer((req, res) => res.end(req.url)).on('connection', () => connections++);
    const address = await listen(server);
    for (const keepAlive of [true, false]) {
      const agent = new http.Agent({ keepAlive, maxSockets: 1 });
      const ask = (path) =>
        new Promise((resolve) => {
          const answered = (res) => res.on('data', (data) => resolve(`${data} ${storage.getStore()}`));
          storage.run(path, () => http.get({ ...address, agent, path }, answered));
        });
      const answers = Promise.all(['/a', '/b', '/c'].map(ask));
      show([agent.sockets, agent.requests].map((table) => Object.values(table)[0].length));
      show(await answers, connections);
      agent.destroy();
    }
    await get(address);
    await new Promise(setImmediate);
    const again = http.get(`http://127.0.0.1:${address.port}/`, (res) => res.resume());
    await event(again, 'close');
    show(again.reusedSocket);
    server.close();
  },
  async streaming() {
    const server = http.createServer((req, res) => req.pipe(res));
    const req = http.request({ ...(await listen(server)), method: 'POST', headers: { expect: '100-continue' } });
    await event(req, 'continue');
    req.end(Buffer.alloc(8 << 20, 'x'));
    show((await text((await event(req, 'response'))[0])).length);
    server.close();
  },
  async upgrade() {
    const headers = { Connection: 'upgrade', Upgrade: 'x' };
    const server = http.createServer().on('upgrade', (_req, socket) => {
      socket.write('HTTP/1.1 101 Go\r\nConnection: upgrade\r\nUpgrade: x\r\n\r\nearly');
      socket.pipe(socket);
    });
    const [res, socket, head] = await event(http.get({ ...(await listen(server)), headers }), 'upgrade');
    show(res.statusCode, `${head}`, await text(socket.end('echo')));
    server.close();
  },
});

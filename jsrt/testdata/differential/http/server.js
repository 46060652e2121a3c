const { AsyncLocalStorage } = require('async_hooks');
const http = require('http');
const net = require('net');
const { duplexPair } = require('stream');
const { event, exchange, listen, record, run, show, text, throws } = require('../net/support/scenario.js');

const request = (line, fields = '') => `${line} HTTP/1.1\r\nHost: h\r\n${fields}\r\n`;
const CLOSE = 'Connection: close\r\n';
const LAST = request('GET /last', CLOSE);

async function serve(handler, bytes, options = {}, prepare = () => {}) {
  const server = http.createServer(options, handler);
  prepare(server);
  show([await exchange(await listen(server), bytes)]);
  await event(server.close(), 'close');
}

const RESPONSES = {
  '/empty': (res) => res.end(),
  '/text': (res) => res.end('héllo'),
  '/encoded': (res) => res.end('e9', 'hex'),
  '/chunks': (res) => (res.write('a'), res.write(''), res.write(Buffer.from('bc')), res.end('d')),
  '/later': (res) => (res.flushHeaders(), setImmediate(() => res.end('x'))),
  '/head-first': (res) => res.writeHead(201, 'Made', { A: ['1', '2'], B: 3, C: 'é' }).end('x'),
  '/flat': (res) => res.setHeader('a', '0').writeHead(599, ['A', '1', 'a', '2']).end(),
  '/no-content': (res) => res.writeHead(204).end('dropped'),
  '/trailers': (res) => (res.setHeader('Trailer', 'T'), res.addTrailers({ T: 'v' }), res.end('x')),
  '/bare': (res) => (['date', 'connection'].forEach((name) => res.removeHeader(name)), res.end('x')),
  '/appended': (res) => res.appendHeader('A', '1').appendHeader('a', ['2']).setHeaders(new Map([['b', 'c']])).end(),
  '/hints': (res) => (res.writeProcessing(), res.writeEarlyHints({ link: '</a>; rel=preload' }), res.end()),
  '/corked': (res) => (res.cork(), res.write('a'), res.uncork(), res.end()),
  '/last': (res) => res.end('bye'),
};
const respond = (req, res) => RESPONSES[req.url](res);

run({
  async framing() {
    for (const url of Object.keys(RESPONSES)) {
      await serve(respond, request(`GET ${url}`, CLOSE));
      await serve(respond, `GET ${url === '/trailers' ? '/last' : url} HTTP/1.0\r\n\r\n`);
    }
  },
  pipelining: () => serve(respond, ['GET /later', 'HEAD /text', 'GET /chunks'].map((each) => request(each)).join('') + LAST),
  fields: () => {
    const twice = ['Cookie', 'Set-Cookie', 'Age', 'X-A', 'constructor'].map((name) => `${name}: 1\r\n${name}:  é \r\n`);
    const handler = (req, res) => {
      show(req.method, req.httpVersion, req.headers, req.rawHeaders, req.headersDistinct, req.complete, req.trailers);
      res.end();
    };
    return serve(handler, request('PURGE /', twice.join('') + CLOSE));
  },
  async events() {
    for (const read of [false, true]) {
      const seen = [];
      const handler = (req, res) => {
        for (const type of ['end', 'close']) req.on(type, () => seen.push(`req ${type}`));
        record(res, 'prefinish finish close', seen);
        if (read) req.resume().on('end', () => res.end());
        else res.end(() => seen.push('callback'));
      };
      await serve(handler, LAST);
      show(seen.filter((each) => each.startsWith('req')), seen.filter((each) => !each.startsWith('req')));
    }
  },
  async untouched() {
    let req, res;
    await serve((...pair) => ([req, res] = pair)[1].end(), LAST);
    show(req.complete, req.readable, req.readableEnded, req.destroyed, req.aborted);
    show(res.writableFinished, res.destroyed, res.closed, res.socket, res.headersSent, res.statusMessage);
  },
  body: () => {
    const handler = async (req, res) => res.end(`${await text(req)} ${JSON.stringify(req.trailers)}`);
    const chunked = `${request('POST /', 'Transfer-Encoding: chunked\r\n')}2\r\nab\r\n1\r\nc\r\n0\r\nT: v\r\n\r\n`;
    return serve(handler, `${chunked + request('PUT /', 'Content-Length: 2\r\n')}xy${LAST}`);
  },
  unreadBody: () => serve(respond, request('POST /text', 'Content-Length: 300000\r\n') + 'x'.repeat(300000) + LAST),
  async expectations() {
    const expect = (what) => `${request('POST /text', `Expect: ${what}\r\nContent-Length: 1\r\n`)}x${LAST}`;
    await serve(respond, expect('100-continue'));
    await serve(respond, expect('miracle'));
    const refuse = (server) => server.on('checkContinue', (_req, res) => res.writeHead(403).end());
    await serve(respond, expect('100-continue'), {}, refuse);
  },
  async upgrade() {
    const bytes = request('GET /text', 'Connection: upgrade\r\nUpgrade: x\r\n');
    const take = (req, socket, head) => socket.end(`${req.upgrade} ${req.url} ${head}`);
    await serve(respond, `${bytes}early`, {}, (server) => server.on('upgrade', take));
    await serve(respond, `${request('CONNECT h:1')}early`, {}, (server) => server.on('connect', take));
    await serve(respond, request('CONNECT h:1'));
    await serve((_req, res) => res.setHeader('Connection', 'close').end('ignored'), bytes);
  },
  maxRequests: () => serve(respond, request('GET /text').repeat(3) + LAST, {}, (server) => (server.maxRequestsPerSocket = 2)),
  misuse: () =>
    serve((_req, res) => {
      for (const [name, value] of [['a b', 1], ['a', undefined], ['a', 'x\ny'], ['a', '€'], [1, 1]]) {
        throws(() => res.setHeader(name, value));
      }
      throws(() => res.writeHead(99));
      throws(() => res.write(1));
      throws(() => res.write(null));
      res.strictContentLength = true;
      res.writeHead(200, { 'Content-Length': 1 });
      throws(() => res.end('too long'));
      throws(() => res.removeHeader('a'));
      res.end('x').on('error', (error) => show(error.code));
      res.end((error) => show('again', error?.code));
      res.write('late');
    }, LAST),
  async backpressure() {
    const server = http.createServer();
    const client = net.connect(await listen(server));
    client.write(LAST);
    const [, res] = await event(server, 'request');
    show(res.write(Buffer.alloc(16 << 20)), res.writableNeedDrain);
    const received = text(client);
    await event(res, 'drain');
    res.end('y'.repeat(8 << 20));
    show((await received).length);
    server.close();
  },
  async anyDuplex() {
    const [client, peer] = duplexPair();
    http.createServer((_req, res) => ((res.sendDate = false), res.end('x'))).emit('connection', peer);
    client.write(LAST);
    show([await text(client)]);
  },
  async watchedSocket() {
    const watch = (server) => server.on('connection', (socket) => socket.once('data', (data) => show([`${data}`])));
    await serve(respond, LAST, {}, watch);
  },
  async context() {
    const storage = new AsyncLocalStorage();
    const server = http.createServer((req, res) => {
      show('inherited', storage.getStore());
      storage.run(req.url, () => setImmediate(() => res.end(storage.getStore())));
    });
    show([await exchange(await listen(server), request('GET /one') + request('GET /two') + LAST)]);
    server.close();
  },
  async enteredContext() {
    const storage = new AsyncLocalStorage();
    const server = http.createServer((req, res) => {
      res.end(`<${storage.getStore()}>`);
      storage.enterWith(req.url);
    });
    const client = net.connect(await storage.run('listener', () => listen(server)));
    for (const url of ['/one', '/two']) {
      client.write(request(`GET ${url}`));
      show(/<.*>/.exec(await event(client, 'data'))[0]);
    }
    client.destroy();
    server.close();
  },
  async flood() {
    const server = http.createServer((_req, res) => setImmediate(() => res.end('x'.repeat(20000))));
    show((await exchange(await listen(server), request('GET /').repeat(300) + LAST)).length);
    server.close();
  },
  async throwing() {
    process.once('uncaughtException', (error) => show(error.message));
    const handler = (req, res) => {
      res.end();
      throw new Error(req.url);
    };
    await serve(handler, LAST);
  },
  async signal() {
    let signal;
    await serve((req, res) => (show((signal = req.signal).aborted), res.end()), LAST);
    show(signal.aborted);
  },
  async closing() {
    const server = http.createServer(respond);
    const client = net.connect(await listen(server));
    client.write(request('GET /text'));
    await event(client, 'data');
    await Promise.all([event(server.close(), 'close'), event(client, 'close')]);
    show(server.requestTimeout, server.headersTimeout, server.keepAliveTimeout, http.METHODS, http.STATUS_CODES);
  },
});

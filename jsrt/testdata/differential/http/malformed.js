// Whatever a client sends, it gets Node's answer and the server goes on.
const http = require('http');
const net = require('net');
const { event, exchange, listen, record, run, show } = require('../net/support/scenario.js');

const get = (fields, line = 'GET / HTTP/1.1') => `${line}\r\nHost: h\r\nConnection: close\r\n${fields}\r\n`;
const chunked = (body) => get('Transfer-Encoding: chunked\r\n', 'POST / HTTP/1.1') + body;
const LIMIT = http.maxHeaderSize - '/HosthConnectioncloseX'.length;

const REQUESTS = {
  'not HTTP': '\x16\x03\x01\x02\x00',
  'unknown method': 'FETCH / HTTP/1.1\r\n\r\n',
  'lower-case method': 'get / HTTP/1.1\r\n\r\n',
  'leading blank lines': `\r\n\r\n${get('')}`,
  'bad version': get('', 'GET / HTTP/1.2'),
  'bad protocol': get('', 'GET / HTXP/1.1'),
  'space in target': get('', 'GET /a b HTTP/1.1'),
  'control in target': get('', 'GET /\x01 HTTP/1.1'),
  'high byte in target': get('', 'GET /\xe9 HTTP/1.1'),
  'relative target': get('', 'GET a/b HTTP/1.1'),
  'bad escape': get('', 'GET /%zz HTTP/1.1'),
  'full URL': get('', 'GET http://h/p?q HTTP/1.1'),
  'no host': 'GET / HTTP/1.1\r\n\r\n',
  'bare LF': get('X: y\n'),
  'bare CR': get('X: y\rZ: 1\r\n'),
  'folded line': get('X: y\r\n z\r\n'),
  'space before colon': get('X : y\r\n'),
  'no colon': get('X\r\n'),
  'empty name': get(': y\r\n'),
  'NUL in value': get('X: \0\r\n'),
  'head under the limit': get(`X: ${'a'.repeat(LIMIT - 1)}\r\n`),
  'head at the limit': get(`X: ${'a'.repeat(LIMIT)}\r\n`),
  'endless target': `GET /${'a'.repeat(20000)}`,
  'many fields': get('a: b\r\n'.repeat(9000)),
  'two lengths': get('Content-Length: 1\r\nContent-Length: 1\r\n'),
  'signed length': get('Content-Length: +1\r\n'),
  'empty length': get('Content-Length:\r\n'),
  'huge length': get('Content-Length: 99999999999999999999\r\n'),
  'length then coding': get('Content-Length: 1\r\nTransfer-Encoding: chunked\r\n'),
  'coding then length': get('Transfer-Encoding: chunked\r\nContent-Length: 1\r\n'),
  'unknown coding': get('Transfer-Encoding: gzip\r\n'),
  'chunked twice': get('Transfer-Encoding: chunked, chunked\r\n'),
  'chunked last': `${get('Transfer-Encoding: gzip, Chunked\r\n')}1\r\na\r\n0\r\n\r\n`,
  'chunk extension': chunked('1;a=b\r\nx\r\n0\r\n\r\n'),
  'bad chunk size': chunked('g\r\n'),
  'space after chunk size': chunked('1 \r\nx\r\n0\r\n\r\n'),
  'huge chunk size': chunked('fffffffffffffffff\r\n'),
  'chunk too long': chunked('1\r\nxy\r\n0\r\n\r\n'),
  'endless extension': chunked(`1;${'a'.repeat(17000)}`),
  'bad trailer': chunked('0\r\nX y\r\n\r\n'),
  'endless trailer': chunked(`0\r\nX: ${'a'.repeat(17000)}`),
};

const answer = (req, res) => req.resume().on('end', () => res.end(req.url));

run({
  async requests() {
    const server = http.createServer(answer);
    const address = await listen(server);
    let code;
    server.on('connection', (socket) => socket.on('error', (error) => (code = error.code)));
    for (const [name, bytes] of Object.entries(REQUESTS)) {
      code = '';
      show(name, [await exchange(address, bytes)], code);
    }
    for (const bytes of ['GET / HT', get('Content-Length: 5\r\n')]) {
      show('cut short', [await exchange(address, bytes, { end: true })], code);
    }
    server.close();
  },
  async clientError() {
    const server = http.createServer().on('clientError', (error, socket) => {
      show(error.code, error.message, error.bytesParsed, error.rawPacket.toString());
      socket.end('custom');
    });
    show(await exchange(await listen(server), 'Oops'));
    server.close();
  },
  async stalled() {
    const server = http.createServer({ headersTimeout: 20, requestTimeout: 40, connectionsCheckingInterval: 10 }, answer);
    const address = await listen(server);
    for (const bytes of ['', 'GET / HTTP/1.1\r\n', get('Content-Length: 5\r\n')]) show([await exchange(address, bytes)]);
    server.close();
  },
  async idle() {
    const server = http.createServer({ keepAliveTimeout: 10, keepAliveTimeoutBuffer: 0 }, answer);
    show([await exchange(await listen(server), 'GET / HTTP/1.1\r\nHost: h\r\n\r\n')]);
    server.close();
  },
  async gone() {
    const server = http.createServer();
    const address = await listen(server);
    for (const leave of ['destroy', 'resetAndDestroy']) {
      const client = net.connect(address);
      client.write(get('Content-Length: 5\r\n'));
      const [req, res] = await event(server, 'request');
      const seen = record(res, 'finish error close', record(req, 'aborted end error close'));
      client[leave]();
      await event(req, 'close');
      show(seen, req.complete, req.aborted, res.destroyed, res.write('late'), res.end().writableEnded);
    }
    server.close();
  },
});

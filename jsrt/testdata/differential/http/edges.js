'use strict';
// Rarely used options, and the order of events when an exchange goes wrong.
const { once } = require('node:events');
const http = require('node:http');
const net = require('node:net');
const { Writable } = require('node:stream');

const host = '127.0.0.1';
const closed = (emitter) => new Promise((resolve) => emitter.once('close', resolve));

async function serving(server, use) {
  await once(server.listen(0, host), 'listening');
  await use({ host, port: server.address().port }, server);
  server.closeAllConnections?.();
  await closed(server.close());
}

async function statusLine(place, text) {
  let answer = '';
  const socket = net.connect(place).on('data', (data) => (answer += data));
  await closed(socket.on('error', () => {}).end(text));
  return answer.split('\r\n')[0];
}

const cases = {
  async leniency() {
    const requests = [
      'GET / HTTP/1.1\r\nHost: a\r\nX: a\x01b\r\n\r\n',
      'GET / HTTP/1.1\nHost: a\n\n',
      'POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n',
    ];
    for (const insecureHTTPParser of [false, true]) {
      const server = http.createServer({ insecureHTTPParser }, (req, res) => res.end());
      await serving(server, async (place) => {
        for (const text of requests) console.log(insecureHTTPParser, await statusLine(place, text));
      });
    }
  },

  parseErrors: () =>
    serving(http.createServer(), async (place, server) => {
      server.on('clientError', (error, socket) => console.log(error.code, error.message, socket.destroy().destroyed));
      const post = 'POST / HTTP/1.1\r\nHost: a\r\n';
      const chunked = `${post}Transfer-Encoding: chunked\r\n\r\n`;
      const faults = ['bad\x01', 'Content-Length:\r\n\r\n', ' folded\r\n\r\n', '\rx', 'Transfer-Encoding: gzip\r\n\r\n'];
      for (const fault of faults) await statusLine(place, post + fault);
      for (const fault of ['1\na', '1;\r\n', '0\r\nContent-Length: 1\r\n\r\n', '1']) await statusLine(place, chunked + fault);
    }),

  emptyRequests: () =>
    serving(
      http.createServer({ optimizeEmptyRequests: true }, (req, res) => res.end(console.log(req.readableEnded))),
      (place) => statusLine(place, 'GET / HTTP/1.0\r\n\r\n'),
    ),

  destroyedResponse: () =>
    serving(
      http.createServer((req, res) => res.write('a')),
      async (place) => {
        const req = http.get(place).on('error', (error) => console.log('request', error.message));
        req.on('response', (res) => res.on('close', () => console.log('response closed')).destroy(new Error('enough')));
        await closed(req);
      },
    ),

  abortedBeforeSocket: () =>
    serving(http.createServer(), async (place) => {
      const agent = new http.Agent({ keepAlive: true });
      const req = http.get({ ...place, agent });
      req.abort();
      await closed(req);
      console.log(Object.keys(agent.freeSockets).length);
      agent.destroy();
    }),

  // The keep-alive limit must not cut a later request short, and must apply again after it.
  async slowSecondRequest() {
    let client;
    let unanswered = 0; // It stays zero on a machine too slow to send the second request in time.
    const server = http.createServer({ keepAliveTimeout: 200, keepAliveTimeoutBuffer: 0 }, (req, res) => {
      if (req.url === '/') return res.on('finish', () => client.write('GET /slow HTTP/1.1\r\nHost: a\r\n\r\n')).end();
      unanswered++;
      setTimeout(() => res.end(() => unanswered--), 400);
    });
    await serving(server, (place) => {
      client = net.connect(place).on('error', () => {});
      client.resume().write('GET / HTTP/1.1\r\nHost: a\r\n\r\n');
      return closed(client);
    });
    console.log(unanswered);
  },

  async standalone() {
    const res = new http.ServerResponse({ method: 'GET', httpVersionMajor: 1, httpVersionMinor: 1 });
    res.sendDate = false;
    res.assignSocket(new Writable({ write: (chunk, encoding, done) => done(console.log([`${chunk}`])) }));
    await once(res.end('hello'), 'finish');
    await closed(new http.OutgoingMessage().destroy());
  },

  listeningOnAnotherServer: () =>
    serving(net.createServer(), async (place, first) => {
      const second = http.createServer().listen(first);
      await once(second, 'listening');
      console.log(second.address().port === place.port);
      await closed(second.close());
    }),

  pausedOnread: () =>
    serving(
      net.createServer((socket) => socket.end('abcdef')),
      (place) => {
        let paused = false;
        const callback = (length, buffer) => {
          console.log(buffer.toString('latin1', 0, length), paused);
          paused = true;
          setImmediate(() => ((paused = false), socket.resume()));
          return false;
        };
        const socket = net.connect({ ...place, onread: { buffer: Buffer.alloc(2), callback } });
        return closed(socket);
      },
    ),
};

async function main() {
  for (const [name, run] of Object.entries(cases)) {
    console.log(name);
    await run();
  }
  console.log('done');
}
main();

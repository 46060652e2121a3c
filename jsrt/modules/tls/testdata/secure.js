// Takes the files of a certificate and its key.
const fs = require('fs');
const tls = require('tls');
const https = require('https');
const { event, exchange, listen, run, show, text } = require('../../../testdata/differential/net/support/scenario.js');

const [cert, key] = process.argv.slice(2).map((file) => fs.readFileSync(file));
const ask = (options, body) =>
  new Promise((resolve) => {
    const answered = async (res) => resolve([res.socket.authorized, res.req.reusedSocket, await text(res)]);
    https.request({ method: 'POST', ...options }, answered).on('error', (error) => resolve(error.code)).end(body);
  });
const server = https.createServer({ cert, key }, async (req, res) => {
  res.end(req.url === '/big' ? Buffer.alloc(4 << 20) : `${req.socket.encrypted} ${req.socket.remoteAddress} ${(await text(req)).length}`);
});
let address;

run({
  async trusted() {
    address = await listen(server);
    show(await ask({ ...address, ca: cert }, 'x'));
    await new Promise(setImmediate);
    show(await ask({ ...address, ca: cert }, Buffer.alloc(4 << 20)));
    show((await ask({ ...address, ca: cert, path: '/big', agent: false }))[2].length);
  },
  async untrusted() {
    show(await ask(address), await ask({ ...address, ca: cert, servername: 'other' }));
    show(await ask({ ...address, rejectUnauthorized: false }));
  },
  async plainClient() {
    const failed = event(server, 'tlsClientError');
    show([await exchange(address, 'GET / HTTP/1.1\r\n\r\n')], (await failed)[0] instanceof Error);
  },
  async clientCertificates() {
    const strict = https.createServer({ cert, key, ca: cert, requestCert: true }, (req, res) => res.end(`${req.socket.authorized}`));
    const at = { ...(await listen(strict)), ca: cert, agent: false };
    show(await ask({ ...at, cert, key }), typeof (await ask(at)));
    strict.close();
  },
  async sockets() {
    const echo = tls.createServer({ cert, key }, (peer) => peer.pipe(peer));
    const client = tls.connect((await listen(echo)).port, '127.0.0.1', { ca: cert, maxVersion: 'TLSv1.2' });
    await event(client, 'secureConnect');
    show(client instanceof tls.TLSSocket, client.getProtocol(), await text(client.end('echo')));
    echo.close();
  },
  async fetch() {
    const url = `https://127.0.0.1:${address.port}/`;
    show(await fetch(url).catch((error) => error.cause.code));
    process.env.NODE_TLS_REJECT_UNAUTHORIZED = '0';
    show(await (await fetch(url, { method: 'POST', body: 'xyz' })).text());
    (await fetch(`${url}big`)).body.cancel();
    await event(server.close(), 'close');
  },
});

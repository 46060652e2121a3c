const net = require('net');
const { show, throws } = require('./support/scenario.js');

const host = '127.0.0.1';
for (const port of [-1, 65536, '', 'x', 1.5, true, null]) throws(() => net.connect({ host, port }));
for (const options of [{}, { path: 1 }, { port: -1, localAddress: 'x' }, { port: -1, host: 1 }]) {
  throws(() => net.connect(options));
}
for (const options of [-1, 65536, {}, { port: false }, { path: -1 }, true]) throws(() => net.createServer().listen(options));
for (const ms of ['1', -1, NaN, null]) throws(() => new net.Socket().setTimeout(ms));
for (const options of [{ fd: -1 }, { fd: 'x' }, { objectMode: true }]) throws(() => new net.Socket(options));
throws(() => net.createServer('x'));
throws(() => new net.Socket().write(1));
show(['1.2.3.4', '01.2.3.4', '::', '::ffff:1.2.3.4', 'fe80::1%eth0', '1::2::3', '', null].map(net.isIP));
show(net.Server() instanceof net.Server, net.Socket() instanceof net.Stream, net.getDefaultAutoSelectFamily());

const list = new net.BlockList();
list.addAddress('10.0.0.1');
list.addRange('10.1.0.1', '10.1.0.9');
list.addSubnet('2001:db8::', 32, 'ipv6');
show(list.rules, list.check('10.0.0.1'), list.check('10.1.0.10'), list.check('::ffff:10.1.0.5', 'ipv6'));
show(list.check('2001:db8:1::1', 'ipv6'), net.SocketAddress.parse('[::1]:81').port);

const EventEmitter = require('events');
console.log(process instanceof EventEmitter, String(process), require('process') === process, process.platform);
process.env.LOOPSCOPE_SAMPLE = 12;
console.log(process.env.LOOPSCOPE_SAMPLE, 'LOOPSCOPE_SAMPLE' in process.env, { ...process.env }.LOOPSCOPE_SAMPLE);
delete process.env.LOOPSCOPE_SAMPLE;
console.log(process.env.LOOPSCOPE_SAMPLE, process.argv[1] === __filename, require.main === module);
console.log(process.hrtime(process.hrtime()).length, typeof process.hrtime.bigint(), process.uptime() > 0);
console.log(process.memoryUsage().rss > 0, Object.keys(process.cpuUsage()), process.kill(process.pid, 0));
for (const bad of [
  () => process.chdir('/no/such/folder'),
  () => process.kill(process.pid, 'SIGNOPE'),
  () => process.hrtime([1]),
  () => (process.exitCode = 'x'),
  () => process.exit(1.5),
  () => process.emitWarning(1),
  () => process.on('SIGKILL', () => {}),
]) {
  try {
    bad();
  } catch (error) {
    console.log(error.code);
  }
}
process.on('warning', ({ name, message, code, detail }) => console.log(name, message, code, detail));
process.emitWarning('one');
process.emitWarning('two', { type: 'Custom', code: 'C', detail: 'more' });
process.stdout.write('text\n');
process.stdout.write(Buffer.from('bytes\n'), () => console.log('written'));
process.stdout.write('6865780a', 'hex');

const alive = setInterval(() => {}, 1000);
process.once('SIGUSR2', (name, number) => {
  console.log(name, number);
  process.stdin.on('end', () => clearInterval(alive)).resume();
});
process.kill(process.pid, 'SIGUSR2');
process.on('exit', (code) => {
  console.log('exit', code);
  process.nextTick(() => console.log('never'));
  Promise.resolve().then(() => console.log('job at exit'));
  process.exitCode = 5;
});

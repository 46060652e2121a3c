import { setImmediate as turn } from 'node:timers/promises';
import PQueue from 'p-queue';

const queue = new PQueue({ concurrency: 2, autoStart: false });
for (const priority of [1, 4, 2, 3]) queue.add(async () => console.log(await turn(priority)), { priority });
console.log(queue.size, queue.pending);
await queue.start().onIdle();

const never = () => new Promise(() => {});
console.log(await queue.add(never, { timeout: 1 }).catch((error) => error.name));
const controller = new AbortController();
const aborted = queue.add(never, { signal: controller.signal }).catch((error) => error.name);
controller.abort();
console.log(await aborted);

const limited = new PQueue({ intervalCap: 1, interval: 5 });
console.log(await limited.addAll([1, 2, 3].map((n) => () => n)));

async function* guarded(name) {
  try {
    yield 1;
    yield Promise.resolve(2);
    return 3;
  } finally {
    await null;
    console.log('finally', name);
    await new Promise((resolve) => setTimeout(resolve, 1));
    console.log('finally ended', name);
  }
}
const holder = {
  async *nested() {
    console.log('result', yield* guarded('inner'));
    yield* [Promise.resolve('sync')];
  },
};
const turns = async (count) => {
  for (let turn = 0; turn < count; turn++) console.log('turn', await turn);
};
(async () => {
  for await (const value of guarded('break')) if (value) break;
  for await (const value of holder.nested()) console.log(value);
  for await (const value of holder.nested()) if (value) break;
  const thrown = holder.nested();
  await thrown.next();
  await thrown.throw(new Error('in')).catch((error) => console.log(error.message));
  const queued = guarded('queued');
  console.log(await Promise.all([queued.next(), queued.return('early'), queued.next()]));
  console.log(await guarded('unstarted').return(Promise.resolve(4)), await Array.fromAsync(guarded('array')));

  const counting = turns(12);
  for await (const value of (async function* () {
    yield await 'a';
    yield* (async function* () {
      yield 'b';
    })();
    return 'c';
  })()) {
    console.log(value);
  }
  console.log('end');
  await counting;
})();

let failures = 0;
const endless = {
  plain: () => endless.plain(),
  native: () => [1].map(endless.native),
  getter: () => ({ get x() { return this.x; } }).x,
  constructor: () => new (class Deep { constructor() { new Deep(); } })(),
  generator: () => [...(function* deep() { yield* deep(); })()],
  json: () => JSON.stringify({ toJSON: endless.json }),
  recovering() {
    try {
      endless.recovering();
    } catch (error) {
      if (failures++ < 5) null.field;
      throw error;
    }
  },
};
for (const [name, fn] of Object.entries(endless)) {
  try {
    fn();
  } catch (error) {
    console.log(name, error.name);
  }
}
(async function deep() {
  await deep();
})().catch((error) => console.log('async', error.message));
const depth = (n) => (n === 0 ? 0 : 1 + depth(n - 1));
console.log(depth(9000));

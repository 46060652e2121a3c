// Promise jobs and little else, with a return to the loop after each thousand.
async function main(total) {
  for (let i = 1; i <= total; i++) {
    await i;
    if (i % 1000 === 0) await new Promise(setImmediate);
  }
}
main(Number(process.argv[2]));

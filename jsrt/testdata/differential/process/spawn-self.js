if (process.argv[2] === 'child') console.log('from the child');
else console.log(require('child_process').execFileSync(process.execPath, [__filename, 'child'], { encoding: 'utf8' }));

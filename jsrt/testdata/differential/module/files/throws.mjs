console.log('runs once');
throw new RangeError('thrown');

package analysis

import "time"

// lagMeter turns busy stretches into lag weighted by wall time. An event that
// arrives in a stretch of length L waits anything from 0 to L, and one that
// arrives in poll does not wait.
type lagMeter struct {
	// stretches and lengths are the number and total length of the stretches in each bucket.
	stretches      [numBuckets]uint64
	lengths        [numBuckets]time.Duration
	squares, cubes float64
	longest        time.Duration
	// exemplars uses nothing but that part of a Distribution.
	exemplars Distribution

	elapsed, busy, idle time.Duration
}

func (m *lagMeter) add(length time.Duration) {
	i := bucketOf(length)
	m.stretches[i]++
	m.lengths[i] += length
	f := float64(length)
	m.squares += f * f
	m.cubes += f * f * f
	m.longest = max(m.longest, length)
}

// idleTime never falls, although a source may report a stretch after the time that it took.
func (m *lagMeter) idleTime() time.Duration {
	m.idle = max(m.idle, m.elapsed-m.busy)
	return m.idle
}

// distribution counts one value for each millisecond of wall time.
func (m *lagMeter) distribution() Distribution {
	const unit = time.Millisecond
	d := m.exemplars.snapshot()
	d.sum, d.squares, d.max = m.squares/2/float64(unit), m.cubes/3/float64(unit), m.longest

	var longer, counted uint64
	for _, n := range m.stretches {
		longer += n
	}
	// The time in which lag is at most b: all idle time, and of each stretch its last b.
	whole := m.idleTime()
	for i, edge := range edges {
		whole += m.lengths[i]
		longer -= m.stretches[i]
		atMost := uint64((whole + edge*time.Duration(longer)) / unit)
		d.counts[i], counted = atMost-counted, atMost
	}
	return d
}

package analysis

import (
	"math"
	"math/bits"
	"slices"
	"time"
)

// Bounds are the upper bounds of the buckets that metrics show.
var Bounds = []time.Duration{
	100 * time.Microsecond, 500 * time.Microsecond, time.Millisecond, 2500 * time.Microsecond, 5 * time.Millisecond,
	10 * time.Millisecond, 25 * time.Millisecond, 50 * time.Millisecond, 100 * time.Millisecond, 250 * time.Millisecond,
	500 * time.Millisecond, time.Second, 2500 * time.Millisecond, 5 * time.Second, 10 * time.Second, time.Minute,
}

// Inside, buckets are finer, for percentiles: zero, twelve a decade from 1 µs to 900 s, and the rest.
const numBuckets = 1 + 12*9 + 1

var edges = func() (e [numBuckets]time.Duration) {
	i := 1
	for decade := time.Microsecond; i < numBuckets-1; decade *= 10 {
		for _, hundredths := range [12]time.Duration{100, 125, 150, 200, 250, 300, 400, 500, 600, 700, 800, 900} {
			e[i] = decade * hundredths / 100
			i++
		}
	}
	e[i] = math.MaxInt64
	return e
}()

// firstBucket maps a value's length in bits and its next four bits to the lowest bucket that it can be in.
var firstBucket = func() (table [64 << 4]uint8) {
	for key := 5 << 4; key < len(table); key++ {
		i, _ := slices.BinarySearch(edges[:], time.Duration(16|key&15)<<(key>>4-5))
		table[key] = uint8(i)
	}
	return table
}()

func bucketOf(d time.Duration) int {
	if d <= time.Microsecond {
		return int(min(d, 1))
	}
	n := bits.Len64(uint64(d))
	i := int(firstBucket[n<<4|int(d>>(n-5))&15])
	if d > edges[i] {
		i++
	}
	return i
}

// Distribution is a histogram of durations.
type Distribution struct {
	counts       [numBuckets]uint64
	sum, squares float64
	max          time.Duration
	exemplars    []Exemplar // by index of Bounds
}

// Exemplar is an exported trace that shows a value.
type Exemplar struct {
	Value   time.Duration
	TraceID TraceID
	Time    time.Time
}

// add counts v, which must not be negative.
func (d *Distribution) add(v time.Duration) {
	d.counts[bucketOf(v)]++
	f := float64(v)
	d.sum += f
	d.squares += f * f
	d.max = max(d.max, v)
}

// slow is where buckets begin to have exemplars.
const slow = time.Millisecond

func (d *Distribution) exemplify(v time.Duration, t *Tick) {
	if v <= slow {
		return
	}
	if d.exemplars == nil {
		d.exemplars = make([]Exemplar, len(Bounds)+1)
	}
	i, _ := slices.BinarySearch(Bounds, v)
	d.exemplars[i] = Exemplar{v, t.TraceID(), time.Unix(0, int64(t.Wall+t.End))}
}

// Exemplars returns the latest exemplar of each slow bucket that has one.
func (d *Distribution) Exemplars() []Exemplar {
	return slices.DeleteFunc(slices.Clone(d.exemplars), func(e Exemplar) bool { return e.Value == 0 })
}

func (d *Distribution) snapshot() Distribution {
	c := *d
	c.exemplars = slices.Clone(d.exemplars)
	return c
}

// since returns what was added after earlier, given the largest such value.
func (d *Distribution) since(earlier *Distribution, largest time.Duration) Distribution {
	delta := Distribution{sum: d.sum - earlier.sum, squares: d.squares - earlier.squares, max: largest}
	// Through the cumulative counts, since those are the ones that never fall.
	var now, then, below uint64
	for i := range d.counts {
		now, then = now+d.counts[i], then+earlier.counts[i]
		if added := now - min(then, now); added > below {
			delta.counts[i], below = added-below, added
		}
	}
	return delta
}

func (d *Distribution) merge(other *Distribution) {
	for i, n := range other.counts {
		d.counts[i] += n
	}
	d.sum += other.sum
	d.squares += other.squares
	d.max = max(d.max, other.max)
}

// AtMost counts the values up to a bound, which is one of [Bounds].
func (d *Distribution) AtMost(bound time.Duration) (n uint64) {
	for _, count := range d.counts[:bucketOf(bound)+1] {
		n += count
	}
	return n
}

// Count is the number of values.
func (d *Distribution) Count() uint64 { return d.AtMost(math.MaxInt64) }

// Sum is their total.
func (d *Distribution) Sum() time.Duration { return time.Duration(min(d.sum, 1<<63-1024)) }

// Max is the largest.
func (d *Distribution) Max() time.Duration { return d.max }

// Min is the lower edge of the lowest bucket in use.
func (d *Distribution) Min() time.Duration { return d.Quantile(0) }

// Mean is their average.
func (d *Distribution) Mean() time.Duration { return time.Duration(d.sum / float64(max(d.Count(), 1))) }

// StdDev is their standard deviation.
func (d *Distribution) StdDev() time.Duration {
	n := float64(max(d.Count(), 1))
	return time.Duration(math.Sqrt(max(d.squares/n-d.sum/n*d.sum/n, 0)))
}

// Quantile estimates the value that a share q of the values do not exceed.
func (d *Distribution) Quantile(q float64) time.Duration {

	rank := q * float64(d.Count())
	for i, count := range d.counts {
		n := float64(count)
		if count == 0 || rank > n {
			rank -= n
			continue
		}
		if i == 0 {
			return 0
		}
		high := min(edges[i], d.max)
		low := min(edges[i-1], high)
		return low + time.Duration(float64(high-low)*rank/n)
	}
	return 0
}

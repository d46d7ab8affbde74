package sim

// A Stream is a keyed source of random numbers. It has no state: draw n of a
// stream is always the same, whatever else was drawn, so two variants of a
// scenario see the same jobs with the same luck.
type Stream uint64

// NewStream returns the root stream of one replication.
func NewStream(seed uint64, replication int) Stream {
	return Stream(mix(seed)).Index(replication)
}

// Key returns the substream for a name, such as a purpose or a job's id.
func (s Stream) Key(name string) Stream {
	const fnvPrime = 1099511628211
	h := mix(uint64(s))
	for i := range len(name) {
		h = (h ^ uint64(name[i])) * fnvPrime
	}
	return Stream(mix(h))
}

// Index returns the substream for a number.
func (s Stream) Index(n int) Stream {
	return Stream(mix(uint64(s) ^ mix(uint64(n))))
}

// Uniform returns draw n of the stream, strictly between 0 and 1.
func (s Stream) Uniform(n int) float64 {
	return (float64(s.Index(n)>>12) + 0.5) / (1 << 52)
}

// mix is one step of SplitMix64.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

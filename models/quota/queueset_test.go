package quota

import (
	"slices"
	"testing"
)

func TestAQueueSetSpansWords(t *testing.T) {
	s, want := newQueueSet(130), []int{0, 63, 64, 129}
	for _, number := range append([]int{65}, want...) {
		s.seat(number).set(true)
	}
	s.seat(65).set(false)
	if got := slices.Collect(s.numbers); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	for i, number := range want {
		if s.seat(number).set(false); s.empty() != (i == len(want)-1) {
			t.Errorf("without %v: empty is %t", want[:i+1], s.empty())
		}
	}
}

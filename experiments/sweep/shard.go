package sweep

import (
	"fmt"
	"strconv"
	"strings"
)

// A Shard is one of Count parts of a grid, counted from 1. The points are dealt
// out in turn, so that slow ones spread evenly. The zero value is the whole grid.
type Shard struct {
	Number, Count int
}

// ParseShard reads "i/n". Shard 0 is shard n, so that indexes may start at 0 or at 1.
func ParseShard(text string) (Shard, error) {
	number, count, _ := strings.Cut(text, "/")
	i, numberErr := strconv.Atoi(number)
	n, countErr := strconv.Atoi(count)
	if numberErr != nil || countErr != nil || i < 0 || i > n || n < 1 || n > maxRuns {
		return Shard{}, fmt.Errorf("write i/n with i from 1 to n and n at most %d, as in 2/8", maxRuns)
	}
	if i == 0 {
		i = n
	}
	return Shard{Number: i, Count: n}, nil
}

func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Number, s.Count) }

func shardOf(point, count int) Shard { return Shard{Number: point%count + 1, Count: count} }

// Points lists the shard's part of a grid.
func (s Shard) Points(g Grid) (points []int) {
	for point := max(s.Number, 1) - 1; point < g.Len(); point += max(s.Count, 1) {
		points = append(points, point)
	}
	return points
}

func unfinished(points, count int, has func(point int) bool) (shards []Shard) {
	for first := range min(count, points) {
		for point := first; point < points; point += count {
			if !has(point) {
				shards = append(shards, shardOf(point, count))
				break
			}
		}
	}
	return shards
}

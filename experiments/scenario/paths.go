package scenario

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/scenario/internal/keys"
)

// everyEntry stands in a path for each entry of a map.
const everyEntry = "*"

// Paths returns the paths that a path stands for, with each * replaced by the
// name of each entry at that place.
func (s *Scenario) Paths(path string) ([]string, error) {
	split, err := keys.SplitPath(path)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, each := range pathsIn(treeOf(&s.config), split) {
		if !slices.Contains(each, everyEntry) {
			paths = append(paths, keys.JoinPath(each))
		}
	}
	if len(paths) == 0 {
		place, _, _ := strings.Cut(path, "."+everyEntry)
		return nil, fmt.Errorf("%s: * stands for each entry of %s, and there is none", path, place)
	}
	return paths, nil
}

// pathsIn replaces each * of path with the keys that tree has there. If there are
// none the * stays, since it is also the name of the wildcard queue.
func pathsIn(tree *keys.Node, path []string) (paths [][]string) {
	for i, key := range path {
		entries := tree.Get(path[:i]...)
		if key != everyEntry || entries == nil || len(entries.Keys) == 0 {
			continue
		}
		for _, name := range entries.Keys {
			if entry := entries.Get(name); entry != nil {
				for _, rest := range pathsIn(entry, path[i+1:]) {
					paths = append(paths, slices.Concat(path[:i], []string{name}, rest))
				}
			}
		}
		return paths
	}
	return [][]string{path}
}

// sizePaths lists the settings that give a cluster's size. For each pool, only the first
// that it has counts.
var sizePaths = [][]string{
	{"gpus"},
	{"nodes", everyEntry, "autoscale", "max"}, {"nodes", everyEntry, "gpus"}, {"nodes", everyEntry, "count"},
	{"quota", "queues", everyEntry, "nominal", "gpu"}, {"quota", "queues", everyEntry, "nominal", everyEntry, "gpu"},
	{"volcano", "queues", everyEntry, "capability", "gpu"}, {"volcano", "queues", everyEntry, "deserved", "gpu"},
}

// Sizes returns the settings that say how large the cluster is: its GPUs, the size
// of each pool, and each queue's quota of GPUs.
func (s *Scenario) Sizes() (sizes []Setting) {
	tree := treeOf(&s.config)
	sized := map[string]bool{}
	for _, pattern := range sizePaths {
		for _, path := range pathsIn(tree, pattern) {
			value := tree.Get(path...)
			if value == nil || path[0] == "nodes" && sized[path[1]] {
				continue
			}
			if path[0] == "volcano" && path[3] == "deserved" && isSubqueue(tree.Get(path[:3]...)) {
				continue
			}
			if path[0] == "nodes" {
				sized[path[1]] = true
			}
			sizes = append(sizes, Setting{Path: keys.JoinPath(path), Value: value.String()})
		}
	}
	return sizes
}

// isSubqueue reports whether a Volcano queue has a parent, whose deserved share bounds its own.
func isSubqueue(queue *keys.Node) bool {
	parent := queue.Get("parent")
	return parent != nil && parent.Text != "root"
}

// A Key is a setting that can be given, with its present value. Choices is empty
// unless it takes only some words.
type Key struct {
	Path, Value string
	Choices     []string
}

// Keys lists the settings of the scenario that take a value, given or not.
func (s *Scenario) Keys() (list []Key) {
	tree := treeOf(&s.config)
	for path, choices := range keys.Leaves(&s.config) {
		if slices.ContainsFunc(notConfiguration, func(other []string) bool { return slices.Equal(other, path) }) {
			continue
		}
		key := Key{Path: keys.JoinPath(path), Choices: choices}
		if value := tree.Get(path...); value != nil {
			key.Value = value.String()
		}
		list = append(list, key)
	}
	return list
}

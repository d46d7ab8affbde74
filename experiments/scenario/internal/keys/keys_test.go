package keys

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/gpuqsim/gpuqsim/sim/units"
)

type pool struct {
	Name      string                    `key:",name"`
	Count     int                       `key:"count,short" min:"1"`
	Order     string                    `key:"order" enum:"fifo,sjf"`
	Resources map[string]units.Quantity `key:",resources"`
}

func (p *pool) Defaults() { p.Count = 1 }

func (p *pool) Check() error {
	if p.Count == 13 {
		return units.BadKey("count", "unlucky")
	}
	return nil
}

type cluster struct {
	Pools []pool             `key:"pools"`
	Boot  *units.Delay       `key:"boot"`
	Cloud map[units.Time]int `key:"cloud"`
	Tags  []string           `key:"tags"`
}

func read(text string) (*cluster, error) {
	tree, err := Parse([]byte(text), "f.yaml")
	if err != nil {
		return nil, err
	}
	c := &cluster{}
	return c, Decode(tree, c)
}

const sample = `
pools:
  z: &base {order: sjf, nvidia.com/gpu: 8, example.com/mem: 16Gi}
  a: 4
  m: {<<: *base, order: fifo}
boot: exp(2m)
cloud: {0s: 0, 48m: 100}
tags: "null"
`

func TestDecodeKeepsOrderAndRoundTrips(t *testing.T) {
	c, err := read(sample)
	if err != nil {
		t.Fatal(err)
	}
	resources := map[string]units.Quantity{"gpu": 8, "example.com/mem": 16 << 30}
	want := []pool{{"z", 1, "sjf", resources}, {"a", 4, "", nil}, {"m", 1, "fifo", resources}}
	if !reflect.DeepEqual(c.Pools, want) || c.Cloud[48*units.Minute] != 100 || !slices.Equal(c.Tags, []string{"null"}) || !Random(c) {
		t.Errorf("read %+v", c)
	}
	if again := rewrite(t, c); !reflect.DeepEqual(again, c) {
		t.Errorf("read back %+v", again)
	}
}

func rewrite(t *testing.T, c *cluster) *cluster {
	t.Helper()
	tree, err := Encode(c, "")
	if err != nil {
		t.Fatal(err)
	}
	text, err := tree.YAML()
	if err != nil {
		t.Fatal(err)
	}
	again, err := read(string(text))
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return again
}

func TestErrorsNameFileLineAndFix(t *testing.T) {
	bomb := "a: &a [1,1,1,1,1,1,1,1,1,1]\n"
	for i := range 8 {
		name, last := string(rune('b'+i)), string(rune('a'+i))
		bomb += name + ": &" + name + " [" + strings.Repeat("*"+last+",", 10) + "]\n"
	}
	for text, want := range map[string]string{
		"pools:\n  a:\n    cuont: 2":  `f.yaml:3: pools.a: unknown key "cuont"; did you mean "count"?`,
		"\nzzzzzz: 1":                 `f.yaml:2: unknown key "zzzzzz"; the keys here are pools, boot, cloud, tags`,
		"pools: {a: {count: 0}}":      "f.yaml:1: pools.a.count: 0 is too small; the least is 1",
		"pools: {a: {count: 1.5}}":    "1.5 is not a whole number",
		"pools:\n  a:\n    count: 13": "f.yaml:3: pools.a.count: unlucky",
		"pools: {a: {order: fifi}}":   `did you mean "fifo"?`,
		"pools: [a]":                  "give a map keyed by name",
		"boot: [1]":                   "give a single value",
		"boot: 1\nboot: 2":            `f.yaml:2: the key "boot" is given twice`,
		"{boot: uniform(1s, 2s)}":     "put the whole distribution in quotes",
		"boot: 1\n---\nboot: 2":       "f.yaml:3: a second YAML document",
		"pools:\n\ta: 1":              "f.yaml:2: this is not valid YAML",
		"cloud: {soon: 1}":            `"soon" is not a duration`,
		bomb:                          "expands past the limit",
		"a: &a [*a]":                  "no alias refers to itself",
	} {
		if _, err := read(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: error %v, want one with %q", text, err, want)
		}
	}
}

func TestPaths(t *testing.T) {
	for text, want := range map[string]string{
		"lock.limit": "lock|limit", "a.nominal[example.com/gpu-memory]": "a|nominal|example.com/gpu-memory",
		"nodes[a.b].count": "nodes|a.b|count", "nominal.nvidia.com/gpu": "nominal|gpu", "nominal[nvidia.com/gpu]": "nominal|gpu",
		"a..b": "", "a[b": "", "": "", "nominal.example.com/x": "",
	} {
		if path, err := SplitPath(text); strings.Join(path, "|") != want || (err != nil) != (want == "") {
			t.Errorf("SplitPath(%q) = %q, %v; want %s", text, path, err, want)
		}
	}
}

func FuzzSettings(f *testing.F) {
	f.Add(sample)
	f.Add("pools[a.b].count")
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = SplitPath(text)
		if c, err := read(text); err == nil && len(rewrite(t, c).Pools) != len(c.Pools) {
			t.Errorf("the pools of %q do not survive being written", text)
		}
	})
}

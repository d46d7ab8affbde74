package scenario

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/gpuqsim/gpuqsim/experiments/scenario/internal/apply"
	"github.com/gpuqsim/gpuqsim/experiments/scenario/internal/keys"
	"github.com/gpuqsim/gpuqsim/traces"
)

// restFile holds the settings that no manifest does. kubectl ignores a file with this extension.
const restFile = "rest.gpuqsim"

// notConfiguration lists the settings that are about the experiment, not the cluster.
var notConfiguration = [][]string{{"name"}, {"origin"}, {"include"}, {"variants"}, {"workload", "trace"}, {"workload", "holds"}}

// clusterTree returns the settings that describe the cluster, defaults included.
func (c *config) clusterTree() *keys.Node {
	tree := treeOf(c)
	for _, path := range notConfiguration {
		tree = keys.Without(tree, path...)
	}
	return tree
}

// Apply writes the files that give a real cluster this scenario's configuration: the
// user's own manifests with the values changed, or new ones, and Slurm's lines and
// commands. Run with the same jobs, the folder gives the same result as the scenario.
func (s *Scenario) Apply(create func(name string, write func(io.Writer) error) error) error {
	site := s.site()
	folder, err := apply.Write(site)
	if err != nil {
		return err
	}
	rest, err := s.restBeside(folder, site.Want)
	if err != nil {
		return err
	}
	folder.Files = append(folder.Files,
		apply.File{Name: restFile, Text: append([]byte("# The settings that gpuqsim needs beside the manifests. They are not for the cluster.\n"), rest...)},
		apply.File{Name: "README.md", Text: instructions(folder, site)})
	for _, f := range folder.Files {
		if err := create(f.Name, writing(f.Text)); err != nil {
			return err
		}
	}
	return nil
}

func (s *Scenario) site() *apply.Site {
	files := s.cluster
	site := &apply.Site{Locks: s.trace.Locks, Have: files.settings(), Want: s.config.clusterTree()}
	site.Objects = filter(files.objects, func(o traces.Object) bool {
		return !isNodeObject(o) && slices.ContainsFunc(converters, func(c converter) bool { return c.takes(o) })
	})
	site.Text = func(file string) []byte {
		// A file that also holds jobs or nodes must not be copied into the folder.
		if slices.ContainsFunc(s.trace.Files, func(f traces.FileReport) bool { return f.Name == file && f.HasJobs }) ||
			slices.ContainsFunc(files.objects, func(o traces.Object) bool { return o.File == file && isNodeObject(o) }) {
			return nil
		}
		text, _ := readRegular(files.opener, file) // without the text, its objects are written afresh
		return text
	}
	for _, file := range files.texts {
		if isVolcanoText(file) {
			site.VolcanoConf = file.text
		} else if isSlurmText(file) {
			site.SlurmConf = append(append(site.SlurmConf, file.text...), '\n')
		}
	}
	return site
}

// settings returns what the files say without any scenario. If they are not valid
// alone, it returns the defaults.
func (f clusterFiles) settings() *keys.Node {
	var c config
	converted, err := f.convert()
	if err != nil || keys.Decode(keys.Merge(keys.NewMap(""), converted.settings), &c) != nil {
		c = config{}
		c.Defaults()
	}
	return c.clusterTree()
}

// restBeside reads the folder's manifests back, and returns a scenario file with what they lack of want.
func (s *Scenario) restBeside(folder *apply.Folder, want *keys.Node) ([]byte, error) {
	written, back := fstest.MapFS{}, clusterFiles{trace: s.trace, origin: s.cluster.origin}
	for _, f := range folder.Files {
		if f.Manifest {
			written[f.Name] = &fstest.MapFile{Data: f.Text}
		}
	}
	if len(written) > 0 {
		in, err := ReadWith(traces.Opener{FS: written}, slices.Sorted(maps.Keys(written))...)
		if err != nil {
			return nil, err
		}
		manifests, err := in.readTrace(nil)
		if err != nil {
			return nil, err
		}
		back.objects = manifests.Objects
	}
	rest := keys.Nest([]string{"version"}, want.Get("version"))
	for _, d := range differences(back.settings(), want, nil) {
		covered := slices.ContainsFunc(folder.Covered, func(pattern []string) bool {
			return len(d.path) >= len(pattern) && slices.EqualFunc(pattern, d.path[:len(pattern)], func(a, b string) bool { return a == b || a == everyEntry })
		})
		if !covered {
			rest = keys.With(rest, d.now, d.path...)
		}
	}
	// The manifests name every queue, so a "*" in an earlier scenario file must not set them back.
	for _, section := range []string{"quota", "volcano"} {
		if wildcard := []string{section, "queues", everyEntry}; s.given.Get(wildcard...) != nil {
			rest = keys.With(rest, &keys.Node{}, wildcard...)
		}
	}
	return rest.YAML()
}

// A difference is a setting on which two trees disagree. It is Null on a side that lacks it.
type difference struct {
	path     []string
	was, now *keys.Node
}

func differences(was, now *keys.Node, path []string) (list []difference) {
	was, now = cmp.Or(was, &keys.Node{}), cmp.Or(now, &keys.Node{})
	if was.Kind != keys.Map || now.Kind != keys.Map {
		if was.String() == now.String() {
			return nil
		}
		return []difference{{path, was, now}}
	}
	for _, key := range now.Keys {
		list = append(list, differences(was.Get(key), now.Get(key), append(slices.Clip(path), key))...)
	}
	for _, key := range was.Keys {
		if !slices.Contains(now.Keys, key) {
			list = append(list, differences(was.Get(key), nil, append(slices.Clip(path), key))...)
		}
	}
	return list
}

func instructions(folder *apply.Folder, site *apply.Site) []byte {
	const longest = 200
	var out strings.Builder
	out.WriteString("# How to apply this configuration\n\n")
	if slices.ContainsFunc(folder.Files, func(f apply.File) bool { return f.Manifest }) {
		out.WriteString("- Review the manifests with `kubectl diff -f .` in this folder, then run `kubectl apply -f .`\n")
	}
	for _, note := range folder.Notes {
		fmt.Fprintf(&out, "- %s\n", note)
	}
	out.WriteString("- Below are all the settings that differ from the cluster's own files. Machines, and whatever else the steps above do not set, are left to you.\n" +
		"- To simulate the result, give this folder to `gpuqsim run` with the same jobs and no other configuration.\n\n")
	for _, d := range differences(site.Have, site.Want, nil) {
		line := keys.JoinPath(d.path) + ": " + d.now.String()
		if d.was.Kind == keys.Scalar {
			line += " (was " + d.was.String() + ")"
		}
		line = strings.Join(strings.Fields(line), " ")
		if runes := []rune(line); len(runes) > longest {
			line = string(runes[:longest]) + "…"
		}
		fmt.Fprintf(&out, "    %s\n", line)
	}
	return []byte(out.String())
}

package scenario

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/examples"
	"github.com/gpuqsim/gpuqsim/experiments/scenario/internal/keys"
	"github.com/gpuqsim/gpuqsim/traces"
)

const (
	examplePrefix = "example:"
	// maxConfigBytes bounds a scenario or a scheduler's configuration file.
	maxConfigBytes = 64 << 20
	// maxIncludes bounds the entries of all include lists, counted each time that one is followed.
	maxIncludes = 1000
)

// Inputs is a set of files, recognised but not yet interpreted. It reads each
// trace once, however many scenarios are resolved from it, also concurrently.
type Inputs struct {
	// name is the scenario's name if it gives none.
	name string
	// settings is every scenario file, later ones laid over earlier ones.
	settings *keys.Node
	texts    []textFile
	// data lists the files of jobs or of Kubernetes objects.
	data []string
	// taken holds the realPath of each of texts and data, so that none counts twice.
	taken    map[string]bool
	includes int
	// warnings are about the files themselves, whatever the settings.
	warnings []string
	// baseline holds the inputs whose configuration these replace; see Against.
	baseline *Inputs

	// all lists every file that was opened.
	all   []string
	cache *traceCache
}

// Read recognises files by their content: scenarios, cluster configuration and
// traces. "-" is standard input, "example:NAME" an embedded example, and a folder
// stands for its files.
func Read(files ...string) (*Inputs, error) { return ReadWith(traces.Opener{}, files...) }

// ReadWith is Read with a character set, or from a file system such as one in memory.
// No path, whether given here or in an include list, a setting or slurm.conf, leads out of that.
func ReadWith(opener traces.Opener, files ...string) (*Inputs, error) {
	return read(files, newTraceCache(opener))
}

// Against returns the same jobs under the configuration in other files. Each kind
// of configuration that they hold replaces that kind; the rest stays.
func (in *Inputs) Against(files ...string) (*Inputs, error) {
	other, err := read(files, in.cache)
	if err != nil {
		return nil, err
	}
	other.baseline = in
	other.all, other.warnings = slices.Concat(in.all, other.all), slices.Concat(in.warnings, other.warnings)
	return other, nil
}

func read(files []string, cache *traceCache) (*Inputs, error) {
	if len(files) == 0 {
		return nil, errors.New("no files were given; name a scenario, a trace or example:NAME")
	}
	name := filepath.Base(strings.TrimPrefix(files[0], examplePrefix))
	in := &Inputs{name: strings.TrimSuffix(name, filepath.Ext(name)), taken: map[string]bool{}, cache: cache}
	if files[0] == "-" || in.name == "" {
		in.name = "input"
	}
	for _, file := range files {
		if err := in.add(file, nil); err != nil {
			return nil, err
		}
	}
	return in, nil
}

// add takes in a file or a folder. including holds the realPath of each scenario that led to it.
func (in *Inputs) add(path string, including []string) error {
	if name, isExample := strings.CutPrefix(path, examplePrefix); isExample {
		text, err := examples.Text(name)
		if err != nil {
			return err
		}
		return in.addScenario(path, text, including)
	}
	paths, err := in.cache.files.Expand(path)
	if err != nil {
		return err
	}
	if len(paths) > 1 {
		paths = in.withoutStrays(path, paths)
	}
	for _, file := range paths {
		if err := in.addFile(file, including); err != nil {
			return err
		}
	}
	return nil
}

func (in *Inputs) addFile(path string, including []string) error {
	file := in.cache.realPath(path)
	if in.taken[file] {
		return nil
	}
	source, err := in.cache.files.Open(path)
	if err != nil {
		return err
	}
	in.all = append(in.all, path)
	head := tidy(source.Head(), false)
	kind, isScenario := "", looksLikeScenario(path, head)
	if !isScenario {
		kind = configKind(head)
		in.taken[file] = true
	}
	if !isScenario && kind == "" {
		in.data = append(in.data, path)
		if path == "-" || !isRegular(in.cache.files, path) {
			in.cache.keep(path, source)
			return nil
		}
		return source.Close()
	}
	text, err := readAll(source)
	if err != nil {
		return err
	}
	for _, warning := range source.Warnings() {
		in.warnings = append(in.warnings, source.Name+": "+warning)
	}
	if isScenario {
		return in.addScenario(path, tidy(text, true), including)
	}
	in.texts = append(in.texts, textFile{name: path, kind: kind, text: tidy(text, false)})
	return nil
}

func (in *Inputs) addScenario(path string, text []byte, including []string) error {
	name := path
	if path == "-" {
		name = "standard input"
	}
	if slices.Contains(including, in.cache.realPath(path)) {
		return fmt.Errorf("%s includes itself; remove it, or its folder, from the include list", name)
	}
	tree, err := keys.Parse(text, name)
	if err != nil {
		return err
	}
	if v := tree.Get("version"); v != nil && v.Text != fmt.Sprint(formatVersion) {
		return v.Errorf([]string{"version"}, "this program reads version %d, not %s; upgrade gpuqsim or correct the number", formatVersion, v)
	}
	if include := tree.Get("include"); include != nil {
		files, err := relativeTo(path, include, "include")
		if err != nil {
			return err
		}
		for _, file := range files.Items {
			in.includes++
			if in.includes > maxIncludes {
				return file.Errorf([]string{"include"}, "more than %d files are included; include each one once, or their folder", maxIncludes)
			}
			if err := in.add(file.Text, append(slices.Clip(including), in.cache.realPath(path))); err != nil {
				return file.Errorf([]string{"include"}, "%v", err)
			}
		}
	}
	for _, at := range tracePaths(tree) {
		files, err := relativeTo(path, tree.Get(at...), at...)
		if err != nil {
			return err
		}
		tree = keys.With(tree, files, at...)
	}
	in.settings = keys.Merge(in.settings, keys.Without(tree, "include"))
	return nil
}

// tracePaths returns the keys under which a scenario or its variants name traces and holds.
func tracePaths(tree *keys.Node) [][]string {
	var paths [][]string
	for _, key := range []string{"trace", "holds"} {
		paths = append(paths, []string{"workload", key})
		for name := range tree.Get("variants").Entries() {
			paths = append(paths, []string{"variants", name, "workload." + key}, []string{"variants", name, "workload", key})
		}
	}
	return slices.DeleteFunc(paths, func(path []string) bool { return tree.Get(path...) == nil })
}

// relativeTo resolves a list of files against the scenario's folder.
func relativeTo(scenario string, list *keys.Node, path ...string) (*keys.Node, error) {
	var names []string
	if err := keys.Decode(list, &names, path...); err != nil {
		return nil, err
	}
	for i, name := range names {
		if name != "-" && !filepath.IsAbs(name) && !strings.HasPrefix(name, examplePrefix) {
			names[i] = filepath.Join(filepath.Dir(scenario), name)
		}
	}
	return keys.Encode(names, list.Where)
}

package scenario

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/traces"
)

// A textFile is a configuration file that is neither a scenario nor a Kubernetes manifest.
type textFile struct {
	name string
	// kind comes from configKind.
	kind string
	text []byte
}

// The kinds of textFile, beside those that slurmconf.Kind returns.
const (
	outageList  = "outage list"
	machineList = "machine list"
	volcanoConf = "volcano-scheduler.conf"
)

func isOutageText(t textFile) bool  { return t.kind == outageList }
func isMachineText(t textFile) bool { return t.kind == machineList }
func isVolcanoText(t textFile) bool { return t.kind == volcanoConf }
func isSlurmText(t textFile) bool   { return !isOutageText(t) && !isMachineText(t) && !isVolcanoText(t) }

// findTable reads a table whose header has some of the known columns. It returns the header in lower case.
func findTable(text []byte, known []string) (table *traces.Table, columns []string) {
	lower := func(name string) string { return strings.ToLower(strings.TrimSpace(name)) }
	table = traces.FindTable(text, func(name string) bool { return slices.Contains(known, lower(name)) })
	return table, words.Each(table.Names, lower)
}

// readRegular refuses a pipe or a device, which could block or be empty by now.
func readRegular(files traces.Opener, path string) ([]byte, error) {
	if !isRegular(files, path) {
		return nil, fmt.Errorf("%s is not a file", path)
	}
	source, err := files.Open(path)
	if err != nil {
		return nil, err
	}
	return readAll(source)
}

func isRegular(files traces.Opener, path string) bool {
	info, err := files.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func readAll(source *traces.Source) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(source, maxConfigBytes+1))
	if err = errors.Join(err, source.Close()); err != nil {
		return nil, fmt.Errorf("%s: %w", source.Name, err)
	}
	if len(text) > maxConfigBytes {
		return nil, fmt.Errorf("%s: a configuration file may be at most %d MiB; put jobs in a trace", source.Name, maxConfigBytes>>20)
	}
	return text, nil
}

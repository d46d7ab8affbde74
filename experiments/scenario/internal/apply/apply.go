// Package apply turns settings back into the forms in which a cluster takes them:
// Kubernetes manifests, lines of slurm.conf and sacctmgr commands.
//
// Each system renders both the cluster as it is and as it should be. Only what
// differs between the two is written into the user's own files.
package apply

import (
	"fmt"
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/scenario/internal/keys"
	"github.com/gpuqsim/gpuqsim/traces"
)

// A Site is a cluster's own configuration, as its user gave it.
type Site struct {
	// Have is the whole scenario that the files amount to, and Want the one to bring about.
	Have, Want *keys.Node
	Objects    []traces.Object
	// Text returns a file that holds some of Objects and no jobs, or nil.
	Text func(file string) []byte
	// SlurmConf holds the text of Slurm's configuration files.
	SlurmConf []byte
	// VolcanoConf holds the scheduler's configuration, if it was given outside its ConfigMap.
	VolcanoConf []byte
	Locks       []traces.Lock
}

// A File is one file to write.
type File struct {
	Name string
	Text []byte
	// Manifest is whether it is for kubectl.
	Manifest bool
}

// A Folder is what brings a change about. Notes tell of what is left to do by hand.
type Folder struct {
	Files []File
	Notes []string
	// Covered lists the paths of the settings that the manifests hold in full, if
	// perhaps in other words. A * stands for each entry.
	Covered [][]string
}

// systems lists those that are configured by manifests.
var systems = []system{kueue, volcano, argo}

// Write returns the files that turn the cluster of s.Have into that of s.Want.
func Write(s *Site) (*Folder, error) {
	f := &Folder{}
	if err := f.addManifests(s); err != nil {
		return nil, err
	}
	f.addSlurm(s)
	return f, nil
}

func (f *Folder) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(f.Notes, note) {
		f.Notes = append(f.Notes, note)
	}
}

// text returns the scalar at path, or "".
func text(n *keys.Node, path ...string) string {
	if value := n.Get(path...); value != nil {
		return value.Text
	}
	return ""
}

// entries yields the members of a map, in order.
func entries(n *keys.Node) func(func(string, *keys.Node) bool) {
	return func(yield func(string, *keys.Node) bool) {
		for i := 0; n != nil && i < len(n.Keys); i++ {
			if !yield(n.Keys[i], n.Items[i]) {
				return
			}
		}
	}
}

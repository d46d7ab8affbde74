// Package apply turns settings back into what a cluster takes: Kubernetes manifests,
// lines of slurm.conf and sacctmgr commands.
//
// Each system renders the cluster twice, as it is and as it should be. Only the
// differences are written into the user's own files.
package apply

import (
	"fmt"
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/scenario/internal/keys"
	"github.com/gpuqsim/gpuqsim/traces"
)

// A Site is a cluster's own configuration, as its user gave it.
type Site struct {
	// Have is the scenario that the files describe, and Want the one that they should describe.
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

// A Folder holds the files that make a change, and notes on the steps left to do by hand.
type Folder struct {
	Files []File
	Notes []string
	// Covered lists the settings that the manifests hold in full, even if they read
	// back in another form. In a path, * stands for each entry.
	Covered [][]string
}

// systems lists the systems that are configured by manifests.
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

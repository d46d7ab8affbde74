package sweep

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"sync"

	"github.com/gpuqsim/gpuqsim/experiments/run"
	"github.com/gpuqsim/gpuqsim/traces"
)

// fingerprints identifies each point's run by all that decides its result: the
// program, every resolved setting and every job. Where the files lie plays no part.
func (s *Sweep) fingerprints(program string) ([]string, error) {
	var jobHashes sync.Map // a trace is hashed once, however many points share it
	hashJobs := func(trace *traces.Trace, write func(io.Writer) error) ([]byte, error) {
		once, _ := jobHashes.LoadOrStore(trace, sync.OnceValues(func() ([]byte, error) {
			hash := sha256.New()
			err := write(hash)
			return hash.Sum(nil), err
		}))
		return once.(func() ([]byte, error))()
	}
	prints := make([]string, s.grid.Len())
	err := run.Each(len(prints), false, func(point int) error {
		if s.impossible[point] != "" {
			// The error may name a folder, so the point's own settings stand for it.
			sum := sha256.Sum256(fmt.Appendf(nil, "%q impossible %q %q", program, s.settings, s.grid.at(point)))
			prints[point] = hex.EncodeToString(sum[:fingerprintBytes])
			return nil
		}
		at, err := s.resolve(point)
		if err != nil {
			return err
		}
		hash := sha256.New()
		fmt.Fprintf(hash, "%q %d\n", program, at.Replications)
		err = at.Save(func(name string, write func(io.Writer) error) error {
			if name != "workload.csv" {
				return write(hash)
			}
			sum, err := hashJobs(at.Trace(), write)
			fmt.Fprintf(hash, "%x\n", sum)
			return err
		})
		prints[point] = hex.EncodeToString(hash.Sum(nil)[:fingerprintBytes])
		return err
	})
	return prints, err
}

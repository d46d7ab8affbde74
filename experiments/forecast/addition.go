package forecast

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/scenario"
)

// An addition is one more job, which the scenario gets as a generator.
type addition struct {
	id, text string
	setting  scenario.Setting
	// timed is false if its run time is to be estimated.
	timed bool
}

// parseAdditions reads lists such as "gpu=8,duration=2h,queue=q".
func parseAdditions(lists []string) ([]addition, error) {
	additions := make([]addition, len(lists))
	for i, list := range lists {
		columns, err := scenario.ParseSettings(list)
		if err != nil {
			return nil, fmt.Errorf("--add %s: write a job's columns, as in gpu=8,duration=2h,queue=q", list)
		}
		a, keys := &additions[i], map[string]string{"count": "1", "duration": "0s"}
		a.id, a.text = "added", list
		if len(lists) > 1 {
			a.id += "-" + strconv.Itoa(i+1)
		}
		for _, c := range columns {
			switch c.Path {
			case "id":
				a.id = c.Value
			case "count", "every", "burst", "until":
				return nil, fmt.Errorf("--add %s: it adds one job, and takes no %s; repeat the flag, or use workload.generate", list, c.Path)
			case "gpus":
				keys["gpu"] = c.Value
			default:
				keys[c.Path] = c.Value
				a.timed = a.timed || c.Path == "duration"
			}
		}
		if slices.ContainsFunc(additions[:i], func(other addition) bool { return other.id == a.id }) {
			return nil, fmt.Errorf("--add %s: another added job has the id %q; rename one", list, a.id)
		}
		value, _ := json.Marshal(map[string]any{a.id: keys}) // strings always encode, and JSON is YAML
		a.setting = scenario.Setting{Path: "workload.generate", Value: string(value)}
	}
	return additions, nil
}

// inTermsOfFlag rewords an error about an addition's generator, which the user never wrote.
func inTermsOfFlag(err error, additions []addition) error {
	for _, a := range additions {
		if _, fault, found := strings.Cut(err.Error(), a.setting.Value+": workload.generate."+a.id); found {
			return fmt.Errorf("--add %s: %s", a.text, strings.TrimLeft(fault, ".: "))
		}
	}
	return err
}

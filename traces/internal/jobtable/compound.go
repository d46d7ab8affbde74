package jobtable

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces/internal/request"
)

// A compound is a cell with a syntax of its own, which stands for several values of a job.
type compound interface {
	parse(p *Parser, text string) error
	String() string
}

// afterCell lists the jobs that only have to end, or with ok those that have to succeed.
type afterCell struct {
	*sim.Details
	ok bool
}

func (c afterCell) parse(_ *Parser, text string) error { //nolint:unparam // it implements compound
	ids := strings.Fields(text)
	c.After = slices.Clip(append(c.After, ids...))
	if c.ok {
		c.AfterOK = ids
	}
	return nil
}

func (c afterCell) String() string {
	mustSucceed := make(map[string]bool, len(c.AfterOK))
	for _, id := range c.AfterOK {
		mustSucceed[id] = true
	}
	return strings.Join(slices.DeleteFunc(slices.Clone(c.After), func(id string) bool { return mustSucceed[id] != c.ok }), " ")
}

// arrayCell is NAME, or NAME%N with a throttle.
type arrayCell struct{ *sim.Details }

func (c arrayCell) parse(p *Parser, text string) error {
	name, limit, err := request.CutCount(text, "%")
	c.Array = p.File.Trace.Array(name)
	if earlier := c.Array.Limit; earlier > 0 && limit > 0 && earlier != limit {
		return fmt.Errorf("%q has the throttle %d in an earlier row; give all its tasks the same", name, earlier)
	}
	c.Array.Limit = cmp.Or(limit, c.Array.Limit)
	return err
}

func (c arrayCell) String() string {
	switch {
	case c.Array == nil:
		return ""
	case c.Array.Limit == 0 && !strings.Contains(c.Array.Name, "%"):
		return c.Array.Name
	}
	return c.Array.Name + "%" + strconv.Itoa(c.Array.Limit)
}

// switchesCell is sbatch's --switches, with the longest wait in seconds: 1@30.
type switchesCell struct{ *sim.Shape }

func (c switchesCell) parse(_ *Parser, text string) error {
	count, wait, hasWait := strings.Cut(text, "@")
	n, err := strconv.ParseUint(strings.TrimSuffix(count, ".0"), 10, 30)
	if hasWait && err == nil {
		c.SwitchWait, err = units.ParseTime(wait)
	}
	if err != nil {
		return fmt.Errorf("%.60q is not a number of switches; write 1, or 1@30 to wait at most 30 seconds", text)
	}
	c.Switches = int(n)
	return nil
}

func (c switchesCell) String() string {
	switch {
	case c.Switches == 0:
		return ""
	case c.SwitchWait == 0:
		return strconv.Itoa(c.Switches)
	}
	return string(c.SwitchWait.AppendSeconds(fmt.Appendf(nil, "%d@", c.Switches)))
}

// licensesCell is sbatch's --licenses: solver:2,viewer.
type licensesCell struct{ *sim.Shape }

func (c licensesCell) parse(p *Parser, text string) (err error) {
	if first, _, hasOthers := strings.Cut(text, "|"); hasOthers {
		text = first
		p.File.Warnf("alternatives among licences are not modelled; such a job asks for the first")
	}
	c.Licenses, err = request.Licenses(text)
	return err
}

func (c licensesCell) String() string {
	items := make([]string, len(c.Licenses))
	for i, l := range c.Licenses {
		items[i] = fmt.Sprintf("%s:%d", l.Resource, l.Amount)
	}
	return strings.Join(items, ",")
}

// flagCell is true, or else false or empty.
type flagCell struct{ set *bool }

func (c flagCell) parse(_ *Parser, text string) error {
	switch strings.ToLower(text) {
	case "true", "yes", "y", "1", "1.0":
		*c.set = true
	case "false", "no", "n", "0", "0.0":
	default:
		return fmt.Errorf("%.60q is neither true nor false", text)
	}
	return nil
}

func (c flagCell) String() string {
	if *c.set {
		return "true"
	}
	return ""
}

// stepCell is one of the three columns of a job's place in a Workflow.
type stepCell struct {
	*sim.Details
	part int
}

const (
	stepWorkflow = iota
	stepHolder
	stepCaps
)

// capText is NAME%N, or NAME%N/MEMBER.
var capText = regexp.MustCompile(`^([^%]+)%([1-9][0-9]{0,8})(?:/(.+))?$`)

func (c stepCell) parse(_ *Parser, text string) error {
	c.Step = cmp.Or(c.Step, &sim.Step{})
	switch c.part {
	case stepWorkflow:
		c.Step.Workflow = text
	case stepHolder:
		c.Step.Holder = text
	default:
		for item := range strings.FieldsSeq(text) {
			parts := capText.FindStringSubmatch(item)
			if parts == nil {
				return fmt.Errorf("%.60q is not a cap; write it as name%%2", item)
			}
			limit, _ := strconv.Atoi(parts[2]) // digits
			c.Step.Caps = append(c.Step.Caps, sim.Cap{Name: parts[1], Limit: limit, Member: parts[3]})
		}
	}
	return nil
}

func (c stepCell) String() string {
	if c.Step == nil {
		return ""
	}
	var caps []string
	for _, one := range c.Step.Caps {
		caps = append(caps, strings.TrimSuffix(fmt.Sprintf("%s%%%d/%s", one.Name, one.Limit, one.Member), "/"))
	}
	return [...]string{c.Step.Workflow, c.Step.Holder, strings.Join(caps, " ")}[c.part]
}

var errNoWorkflow = errors.New("lock_holder and workflow_caps count within a Workflow; name it in the column workflow")

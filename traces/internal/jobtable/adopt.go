package jobtable

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces/internal/cell"
	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
)

// The parts of names, as cell.Normal writes them.
const (
	counted  = `(n|nb|no|nr|num|number|of|count|cnt|qty|amount|job|total|req|request|requests|requested|required|needed|demand|alloc|allocated|assigned|used|resources?|limits?|list)*`
	cards    = `(nvidia(com)?)?(gpus?|gpucards?|cards|accelerators?)`
	measured = `(job|task|total|actual|real|used|resourcesused)*`
	timeWord = `(us|ms|millis|milliseconds|s|secs?|seconds|mins?|minutes|h|hrs?|hours|days)`
)

// A hint finds the column for a field that no known name gave.
type hint struct {
	field Field
	// what is for messages. A column whose name is plain is read; one that is possible draws a warning.
	what            string
	plain, possible func() *regexp.Regexp
	lacks           func(*Header) bool
}

func lacksGPUs(h *Header) bool {
	isCard := func(c Column) bool { return strings.Contains(c.resource, "gpu") }
	return !slices.ContainsFunc([]Field{GPU, TotalGPU, AllocTRES, ReqTRES, GRES, PodSets}, h.has) && !slices.ContainsFunc(h.Columns, isCard)
}

func (h *Header) has(f Field) bool { return h.Of[f] != nil }

// lazily compiles a pattern on first use. These are slow to compile, and few tables need them.
func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var hints = []hint{
	{
		field: TotalGPU, what: "each job's GPUs", lacks: lacksGPUs,
		plain: lazily(`^` + counted + cards + counted + `(perjob)?$`),
	},
	{
		field: GPU, what: "the GPUs of each pod", lacks: lacksGPUs,
		plain:    lazily(`^` + counted + cards + counted + `per(node|pod|host|worker|replica)$`),
		possible: lazily(`gpu|card|accel|device|chip|gres|resource|显卡|卡数`),
	},
	{
		field: Pods, what: "each job's nodes",
		lacks: func(h *Header) bool {
			return !h.has(Pods) && (h.has(TotalGPU) || h.has(GPU) && strings.Contains(cell.Normal(h.Of[GPU].Name), "per"))
		},
		plain:    lazily(`^` + counted + `(nodes|hosts|pods|nodect|(node|host|pod)(count|num))` + counted + `$`),
		possible: lazily(`^` + counted + `workers` + counted + `$`),
	},
	{
		field: Duration, what: "the run times",
		lacks: func(h *Header) bool { return !h.has(Duration) && (!h.has(End) || !h.has(Start) && !h.has(Wait)) },
		plain: lazily(`^` + measured + `(dur|duration|elapsed|(run|running|exec|execution|service|processing|training|compute)(time|duration|length|` + timeWord + `))` +
			measured + `(in)?` + timeWord + `?$`),
		possible: lazily(`dur|dauer|run|elapsed|wall|length|service|exec|took|time|hours|minutes|seconds|时长`),
	},
}

var unitAtEnd = lazily(`(?:dur|duration|elapsed|run|running|exec|execution|service|processing|training|compute|time|length|total|actual|real|used)(?:in)?` + timeWord + `$`)

// adoptColumns reads the columns that plainly hold what the known ones lack, and warns of those that may.
func (h *Header) adoptColumns(f *trace.File, first sample) {
	if h.Dialect != jobCSV || !h.has(Submit) {
		return
	}
	h.adoptDates(first)
	for _, hint := range hints {
		if !hint.lacks(h) || isDropped(f.Trace.Options, hint.field) {
			continue
		}
		plain := slices.DeleteFunc(h.unreadLike(f, hint.plain), func(i int) bool { return !first.all(i, hint.fits) })
		possible := slices.Concat(plain, h.unreadLike(f, hint.possible))
		if len(plain) != 1 {
			if at := slices.IndexFunc(possible, func(i int) bool { return first.all(i, hint.mayFit) }); at >= 0 {
				name := h.Names[possible[at]]
				f.Warnf("no column gives %s; if %.60q does, give --map %s", hint.what, name, mapEntry(hint.field, name))
			}
			continue
		}
		c := Column{meaning: meaning{Field: hint.field, rank: 1}, Name: h.Names[plain[0]], Index: plain[0]}
		if parts := unitAtEnd().FindStringSubmatch(cell.Normal(c.Name)); parts != nil && c.Field == Duration {
			c.unit = parts[1]
		}
		h.take(c)
		h.markRead(c.Name)
		f.Warnf("the column %.60q was read as %s; if it is not, give --map %s", c.Name, hint.what, quoted(c.Name+"="))
	}
}

// fits reports whether a cell is a value of the hint's field.
func (h hint) fits(text []byte) bool {
	parser := cell.Parser{Decimal: '.'} // either mark gives a value
	if h.field == Duration {
		_, err := parser.Duration(text, units.Second)
		return err == nil
	}
	v, err := parser.Number(text)
	return err == nil && v >= 0 && (h.field != Pods || v >= 1)
}

// mayFit also takes text with a number in it for GPUs, such as "2x A100".
func (h hint) mayFit(text []byte) bool {
	return h.fits(text) || h.field == GPU && strings.ContainsAny(string(text), "0123456789")
}

// unreadLike returns the columns that have no meaning, and whose names fit a pattern.
func (h *Header) unreadLike(f *trace.File, pattern func() *regexp.Regexp) (columns []int) {
	for i, name := range h.Names {
		if pattern == nil || len(name) > 100 || jobCSV.lookUp(name).Field != noField || !pattern().MatchString(cell.Normal(name)) {
			continue
		}
		if slices.Contains(h.unread, name) && !h.isResult(name) && !isMapped(f.Trace.Options, name) {
			columns = append(columns, i)
		}
	}
	return columns
}

// isResult tells the columns that the results of a run hold, and nobody would take for input.
func (h *Header) isResult(name string) bool {
	return strings.HasPrefix(name, "wait_") || strings.HasPrefix(name, "recorded_") || name == "admitted_pods"
}

func isMapped(o trace.Options, name string) bool {
	for key := range o.Map {
		if sameName(key, name) {
			return true
		}
	}
	return false
}

// isDropped reports whether the user asked that a field be left unread.
func isDropped(o trace.Options, f Field) bool {
	name, given := o.Map[f.perPod().String()]
	return given && (name == "" || name == "-")
}

func (h *Header) markRead(name string) {
	h.unread = slices.DeleteFunc(h.unread, func(other string) bool { return other == name })
}

// adoptDates gives each column of times of day the column of its dates: submit_date, or else date.
func (h *Header) adoptDates(first sample) {
	for i := range h.plainColumns {
		c := &h.plainColumns[i]
		if c.kind != asInstant || c.unit != "" || !first.all(c.Index, cell.IsTimeOfDay) {
			continue
		}
		for at, name := range h.Names {
			own := jobCSV.lookUp(name).Field == c.Field
			shared := c.date == nil && slices.Contains([]string{"date", "day"}, cell.Normal(name))
			if (own || shared) && first.all(at, cell.IsDate) {
				c.date = &Column{Name: name, Index: at}
			}
		}
		if c.date != nil {
			h.Of[c.Field].date = c.date
			h.markRead(c.date.Name)
		}
	}
}

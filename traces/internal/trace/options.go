package trace

import (
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces/internal/cell"
)

// Options settle what a file's content leaves open. The zero value suits most files.
type Options struct {
	// Map pairs a job CSV column with its name in the file, either way round. A
	// unit may follow ("submit": "created:ms"); an empty name drops the column.
	Map map[string]string `key:"map"`
	// Columns names the columns of a table that has no header.
	Columns []string `key:"columns"`
	// Dates says what comes first in 03/04/26.
	Dates string `key:"dates" enum:"dmy,mdy,ymd"`
	// Decimal says which mark starts the fraction in 1,234 or 1.234.
	Decimal string `key:"decimal" enum:"point,comma"`
	// Zone is the zone of times that name none. Without it they are taken as UTC.
	Zone string `key:"zone"`
	// KeepCPU keeps an export's jobs that ask for no GPU.
	KeepCPU bool `key:"keep_cpu,omitzero"`
}

// parser returns the parser with which each file starts.
func (o *Options) parser() (p cell.Parser, err error) {
	switch o.Decimal {
	case "":
	case "point":
		p.Decimal = '.'
	case "comma":
		p.Decimal = ','
	default:
		return p, units.BadKey("decimal", "%q is not known; write point or comma", o.Decimal)
	}
	p.Order, p.OrderGiven = o.Dates, o.Dates != ""
	if o.Dates != "" && o.Dates != "dmy" && o.Dates != "mdy" && o.Dates != "ymd" {
		return p, units.BadKey("dates", "%q is not known; write dmy, mdy or ymd", o.Dates)
	}
	if o.Zone != "" {
		if p.Zone, err = cell.Zone(o.Zone); err != nil {
			return p, units.BadKey("zone", "%v", err)
		}
	}
	return p, nil
}

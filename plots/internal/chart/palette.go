package chart

import (
	"fmt"
	"image/color"
	"math"

	"github.com/gpuqsim/gpuqsim/sim"
)

func rgb(hex uint32) color.NRGBA {
	return color.NRGBA{R: uint8(hex >> 16), G: uint8(hex >> 8), B: uint8(hex), A: 0xFF}
}

// The colours that have one meaning in every chart.
var (
	// Ink is for text, and for any mark that is given no colour.
	Ink = rgb(0x1F2328)
	// Muted is for notes, baselines and what was recorded.
	Muted = rgb(0x59636E)
	// Running is for time that is not a wait.
	Running = rgb(0xC9CDD2)
	// Neutral is for the jobs of several queues together.
	Neutral = rgb(0x7C8FA6)
	// Service is for what holds GPUs and is not a job.
	Service = rgb(0x3B4859)
	// Better is for a change in the direction that is wanted.
	Better = rgb(0x7FCDC1)
	// Worse is for a change in the other.
	Worse = rgb(0xD6404E)

	gridColor = rgb(0xE4E7EB)
)

// causeColors gives each stage a family of hues, and its causes different lightness.
// A test keeps every pair apart for each kind of colour blindness.
var causeColors = [...]uint32{
	sim.CauseDependency: 0x70706F, sim.CauseRetry: 0x141414,
	sim.CauseLock: 0x0072B2, sim.CauseHandoff: 0x56B4E9,
	sim.CauseQuota: 0x5E0053, sim.CauseControlPlane: 0xBF84AC, sim.CauseWindow: 0x330C85,
	sim.CauseCapacity: 0xD55E00, sim.CauseOrder: 0xE69F00, sim.CauseFragmentation: 0x842100, sim.CauseLimit: 0xB44509, sim.CauseDispatch: 0xF5C32B,
	sim.CauseBoot: 0x129E6F, sim.CauseThreshold: 0x77E48B, sim.CauseMaximum: 0x134F3A, sim.CauseCloud: 0x016073, sim.CauseBackoff: 0xBBF4C9,
	sim.CauseContainer: 0xA2B382, sim.CauseProcess: 0xFEEC3F,
	sim.CauseOutage: 0x9977DD, sim.CauseReservation: 0x6600BB, sim.CauseTopology: 0xBB00FF, sim.CauseCheck: 0x322300,
}

// CauseColor returns the colour of a cause of waiting.
func CauseColor(cause sim.Cause) color.Color { return rgb(causeColors[cause]) }

// seriesColors is Paul Tol's muted scheme, which is made for colour-blind readers.
var seriesColors = [...]uint32{0x332288, 0x44AA99, 0xCC6677, 0xDDCC77, 0x88CCEE, 0x117733, 0x882255, 0x999933, 0xAA4499}

// SeriesColors is the number of series that colour can tell apart.
const SeriesColors = len(seriesColors)

// SeriesColor returns the colour of the i-th queue, variant or other series.
func SeriesColor(i int) color.Color { return rgb(seriesColors[i%SeriesColors]) }

// Tint mixes a colour with white: 0 leaves it as it is, and 1 is white.
func Tint(c color.Color, white float64) color.Color { return mix(c, color.White, white) }

func mix(a, b color.Color, part float64) color.NRGBA {
	x, y := plain(a), plain(b)
	blend := func(from, to uint8) uint8 {
		return uint8(math.Round(float64(from) + float64(part*(float64(to)-float64(from)))))
	}
	return color.NRGBA{R: blend(x.R, y.R), G: blend(x.G, y.G), B: blend(x.B, y.B), A: 0xFF}
}

func plain(c color.Color) color.NRGBA {
	converted, _ := color.NRGBAModel.Convert(orInk(c)).(color.NRGBA)
	return converted
}

// Hex writes a colour as CSS does.
func Hex(c color.Color) string {
	p := plain(c)
	return fmt.Sprintf("#%02x%02x%02x", p.R, p.G, p.B)
}

func orInk(c color.Color) color.Color {
	if c == nil {
		return Ink
	}
	return c
}

// heatColor runs from pale to dark as level goes from 0 to 1.
func heatColor(level float64) color.Color {
	stops := [...]uint32{0xFFFFD9, 0xC7E9B4, 0x41B6C4, 0x225EA8, 0x081D58}
	at := level * float64(len(stops)-1)
	i := min(int(at), len(stops)-2)
	return mix(rgb(stops[i]), rgb(stops[i+1]), at-float64(i))
}

package chart

import (
	"image/color"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/gpuqsim/gpuqsim/sim"
)

type matrix [3][3]float64

func (m matrix) times(v [3]float64) (out [3]float64) {
	for i, row := range m {
		out[i] = floats.Dot(row[:], v[:])
	}
	return out
}

// visions holds the matrices of Machado, Oliveira and Fernandes (2009) at full severity.
var visions = map[string]matrix{
	"normal vision": {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
	"protanopia":    {{0.152286, 1.052583, -0.204868}, {0.114503, 0.786281, 0.099216}, {-0.003882, -0.048116, 1.051998}},
	"deuteranopia":  {{0.367322, 0.860646, -0.227968}, {0.280085, 0.672501, 0.047413}, {-0.011820, 0.042940, 0.968881}},
	"tritanopia":    {{1.255528, -0.076749, -0.178779}, {-0.078411, 0.930809, 0.147602}, {0.004733, 0.691367, 0.303900}},
}

// seen returns a colour in Oklab, where about 0.02 is just noticeable.
func seen(c color.Color, vision matrix) []float64 {
	var v [3]float64
	for i, channel := range []uint8{plain(c).R, plain(c).G, plain(c).B} {
		if v[i] = float64(channel) / 255 / 12.92; channel > 10 {
			v[i] = math.Pow((float64(channel)/255+0.055)/1.055, 2.4)
		}
	}
	v = vision.times(v)
	for i := range v {
		v[i] = max(0, min(v[i], 1))
	}
	v = matrix{{0.4122214708, 0.5363325363, 0.0514459929}, {0.2119034982, 0.6806995451, 0.1073969566}, {0.0883024619, 0.2817188376, 0.6299787005}}.times(v)
	v = matrix{{0.2104542553, 0.7936177850, -0.0040720468}, {1.9779984951, -2.4285922050, 0.4505937099}, {0.0259040371, 0.7827717662, -0.8086757660}}.
		times([3]float64{math.Cbrt(v[0]), math.Cbrt(v[1]), math.Cbrt(v[2])})
	return v[:]
}

func TestEveryCauseLooksDifferentToEveryReader(t *testing.T) {
	colors := map[string]color.Color{"running": Running, "the page": color.White}
	for _, cause := range sim.Causes() {
		colors[cause.String()] = CauseColor(cause)
	}
	for name, vision := range visions {
		for a := range colors {
			for b := range colors {
				if distance := floats.Distance(seen(colors[a], vision), seen(colors[b], vision), 2); a < b && distance < 0.07 {
					t.Errorf("%s and %s are only %.3f apart with %s", a, b, distance, name)
				}
			}
		}
	}
}

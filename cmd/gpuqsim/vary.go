package main

import "github.com/gpuqsim/gpuqsim/experiments/sweep"

// varyFlag is the value of --vary.
type varyFlag sweep.Grid

const varyUsage = "a setting and its values, as `path=values`: 1,2,4 or 1..8 or 8..64:8 or 1..64:x2; may be repeated"

func (v *varyFlag) String() string { return "" }
func (v *varyFlag) Type() string   { return "path=values" }

func (v *varyFlag) Set(text string) error {
	axis, err := sweep.ParseAxis(text)
	if err == nil {
		*v = append(*v, axis)
	}
	return err
}

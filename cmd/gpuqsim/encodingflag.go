package main

import (
	"github.com/spf13/pflag"

	"github.com/gpuqsim/gpuqsim/traces"
)

// addEncodingFlag declares --encoding, and returns an opener that decodes files by it.
func addEncodingFlag(flags *pflag.FlagSet) *traces.Opener {
	value := &encodingFlag{}
	flags.Var(value, "encoding", "the character `set` of files that are not UTF-8, as in gbk or latin2")
	offer(flags, "encoding", "utf-8", "utf-16le", "windows-1250", "windows-1251", "windows-1252", "gbk", "big5", "shift_jis", "euc-kr")
	return &value.Opener
}

type encodingFlag struct{ traces.Opener }

func (f *encodingFlag) String() string { return f.Encoding }

func (f *encodingFlag) Type() string { return "string" }

func (f *encodingFlag) Set(name string) error {
	f.Encoding = name
	return f.Check()
}

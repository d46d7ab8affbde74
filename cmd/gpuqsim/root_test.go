package main

import "github.com/spf13/pflag"

func (cmd *command) flags() (*pflag.FlagSet, *command) { return cmd.build(nil).Flags(), cmd }

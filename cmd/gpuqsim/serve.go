package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/spf13/pflag"

	"github.com/gpuqsim/gpuqsim/cmd/gpuqsim/internal/workbench"
)

func init() {
	register(&command{
		name: "serve", place: 45, arguments: "[FILE...]",
		summary: "Ask what-ifs in a browser.",
		details: `
It prints the address of a workbench, and runs until it is interrupted. The address holds
a secret token: whoever has it, and can reach the port, sees the jobs. Without files, start
from an example or drop exports on the page.`,
		examples: `
			gpuqsim serve
			gpuqsim serve kueue.yaml jobs.csv
			gpuqsim serve jobs.csv --gpus 512 --listen 127.0.0.1:8080`,
		setup: setupServe,
	})
}

func setupServe(flags *pflag.FlagSet) func(*console, []string) error {
	listen := flags.String("listen", "127.0.0.1:0", "listen on this `host:port`; port 0 is any free one")
	input := addInputFlags(flags)
	return func(c *console, files []string) error {
		host, _, err := net.SplitHostPort(*listen)
		if err != nil {
			return usagef("--listen %s: write host:port, as in 127.0.0.1:8080", *listen)
		}
		given, err := givenSource(c, input, files)
		if err != nil {
			return err
		}
		ctx, stop := untilInterrupt()
		defer stop()
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", *listen)
		if err != nil {
			return fmt.Errorf("%w; choose another address with --listen", err)
		}
		bench, address := workbench.New(host, given), *listener.Addr().(*net.TCPAddr)
		if !address.IP.IsLoopback() {
			c.warn("other machines can reach the workbench, and its traffic is not encrypted")
		}
		if address.IP.IsUnspecified() {
			address.IP = net.IPv4(127, 0, 0, 1)
		}
		fmt.Fprintf(c.stdout, "http://%s%s\n", &address, bench.Path())
		if err := c.stdout.Flush(); err != nil {
			return errors.Join(err, listener.Close())
		}
		c.note("Open that address in a browser. Ctrl-C stops the workbench.")
		server := &http.Server{Handler: bench, ReadHeaderTimeout: time.Minute, BaseContext: func(net.Listener) context.Context { return ctx }}
		context.AfterFunc(ctx, func() { _ = server.Close() }) // Serve reports how it ended
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	}
}

// givenSource reads the files, and then seals the disk, so that the page can name no others.
func givenSource(c *console, input *inputFlags, files []string) (*workbench.Source, error) {
	if len(files) == 0 {
		if settings, err := input.settings(); err != nil || len(settings) > 0 {
			return nil, usagef("settings need files to apply to; name some, or change settings on the page")
		}
		return nil, nil
	}
	var seal workbench.Seal
	defer seal.Close()
	input.opener.Permit = seal.Permit
	s, err := input.load(c, files)
	if err != nil {
		return nil, err
	}
	for _, v := range s.Variants {
		// Read a variant's own files before the seal closes. The page reports any error once it is chosen.
		_, _ = s.inputs.Resolve(slices.Concat(s.settings, v.Set)...)
	}
	arguments := files
	if encoding := input.flags.Lookup("encoding"); encoding.Changed {
		arguments = append(arguments, "--encoding", encoding.Value.String())
	}
	return &workbench.Source{Inputs: s.inputs, Arguments: arguments, Settings: s.settings}, nil
}

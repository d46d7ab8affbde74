package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// interrupts lists the signals that end a command. One that is ignored, as under nohup, stays ignored.
func interrupts() []os.Signal {
	signals := []os.Signal{syscall.SIGTERM}
	for _, s := range []os.Signal{os.Interrupt, syscall.SIGHUP} {
		if !signal.Ignored(s) {
			signals = append(signals, s)
		}
	}
	return signals
}

// untilInterrupt returns a context that an interrupt cancels. Until stop is called, an
// interrupt no longer ends the program, so the command must heed the context.
func untilInterrupt() (ctx context.Context, stop func()) {
	return signal.NotifyContext(context.Background(), interrupts()...)
}

// exitOnInterrupt makes an interrupt call tidy, and then exit with the status that
// a shell gives for that signal. It returns the function that stops watching.
func exitOnInterrupt(tidy func()) (stop func()) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, interrupts()...)
	go func() {
		for s := range signals {
			tidy()
			number, _ := s.(syscall.Signal)
			os.Exit(128 + int(number))
		}
	}()
	return func() {
		signal.Stop(signals)
		close(signals)
	}
}

// surviveClosedPipe makes a write to a closed pipe an error like any other, so that
// deferred calls run. It returns the function that undoes this.
func surviveClosedPipe() (stop func()) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGPIPE)
	return func() { signal.Stop(signals) }
}

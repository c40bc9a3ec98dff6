// Chaos runs the real binary through failures, and judges it by what etcd holds: Helm's records and the objects.
//
// The storm mixes changes and failures as a seed says. The sweep fails each write of each action in turn.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"os/signal"
	"syscall"
	"time"
)

type options struct {
	binary       string
	seed         uint64
	kills        int
	troubleEvery int
	sweep        bool
	patience     time.Duration
}

func parseFlags() (o options, err error) {
	// Libraries have put flags of their own in the default set.
	flags := flag.NewFlagSet("chaos, whose storm and sweep docs/development.md describes", flag.ExitOnError)
	flags.StringVar(&o.binary, "binary", "bin/race/helmward", "the Helmward to run")
	flags.Uint64Var(&o.seed, "seed", rand.Uint64N(1_000_000), "decides the storm's changes and failures; their timing still varies")
	flags.IntVar(&o.kills, "kills", 10, "how often the storm kills the reconciler; 0 is no storm")
	flags.IntVar(&o.troubleEvery, "trouble-every", 1, "kills between two of the storm's other failures, such as an outage")
	flags.BoolVar(&o.sweep, "sweep", true, "fail each write of each action in turn")
	flags.DurationVar(&o.patience, "patience", 3*time.Minute, "how long releases may take to converge, with their pauses after failures")
	_ = flags.Parse(os.Args[1:]) // It exits on an error.
	switch {
	case flags.NArg() > 0:
		return o, fmt.Errorf("%q is no flag", flags.Arg(0))
	case o.kills < 0 || o.kills == 0 && !o.sweep:
		return o, errors.New("-kills must be above zero, or zero with -sweep")
	case o.troubleEvery < 1 || o.patience <= 0:
		return o, errors.New("-trouble-every and -patience must be above zero")
	}
	if _, err := os.Stat(o.binary); err != nil {
		return o, fmt.Errorf("-binary: %w", err)
	}
	return o, nil
}

func main() {
	o, err := parseFlags()
	if err != nil {
		fmt.Fprintln(os.Stderr, "chaos:", err)
		os.Exit(2)
	}
	fmt.Printf("Seed %d\n", o.seed)
	// The servers of the sources would report each connection that a kill has cut.
	log.SetOutput(io.Discard)
	// A closed pipe must not end the program before it has stopped its servers.
	signal.Ignore(syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err = run(ctx, o)
	interrupted := ctx.Err() != nil
	switch stop(); {
	case interrupted:
		fmt.Fprintln(os.Stderr, "Interrupted")
		os.Exit(1)
	case err != nil:
		fmt.Fprintf(os.Stderr, "\n%v\n\nFailed: make chaos SEED=%d KILLS=%d CHAOSFLAGS=\"-binary=%s -sweep=%t -patience=%s -trouble-every=%d\"\n",
			err, o.seed, o.kills, o.binary, o.sweep, o.patience, o.troubleEvery)
		os.Exit(1)
	}
	say("Every check has passed")
}

func run(ctx context.Context, o options) (err error) {
	// Whatever runs in the background ends the run with its error.
	ctx, fail := context.WithCancelCause(ctx)
	r := &rig{fail: fail, patience: o.patience}
	defer func() {
		fail(nil)
		err = errors.Join(err, r.stop())
	}()
	if err := r.start(ctx, o.binary); err != nil {
		return err
	}
	if o.kills > 0 {
		if err := newStorm(r, o.seed).run(ctx, o.kills, o.troubleEvery); err != nil {
			return err
		}
	}
	if o.sweep {
		if err := sweep(ctx, r); err != nil {
			return err
		}
	}
	say("Revisions: %s", r.journal.reasons())
	// A release that was settled must be so still.
	return r.settle(ctx, r.subjects)
}

var began = time.Now()

func say(format string, args ...any) {
	fmt.Printf("%4.0fs  %s\n", time.Since(began).Seconds(), fmt.Sprintf(format, args...))
}

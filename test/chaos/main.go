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

func main() {
	var o options
	flag.StringVar(&o.binary, "binary", "bin/race/helmward", "the Helmward to run")
	flag.Uint64Var(&o.seed, "seed", rand.Uint64N(1_000_000), "decides the storm's changes and failures, though not what they meet")
	flag.IntVar(&o.kills, "kills", 10, "how often the storm kills the reconciler; 0 is no storm")
	flag.IntVar(&o.troubleEvery, "trouble-every", 1, "how many kills come between two of the storm's other troubles")
	flag.BoolVar(&o.sweep, "sweep", true, "fail each write of each action in turn")
	flag.DurationVar(&o.patience, "patience", 3*time.Minute, "how long releases may take to converge, with the pauses that Helmward makes after failures")
	flag.Parse()
	if flag.NArg() > 0 || o.kills < 0 || o.troubleEvery < 1 || o.kills == 0 && !o.sweep {
		fmt.Fprintln(os.Stderr, "chaos takes only flags, and needs -kills above 0 or -sweep")
		os.Exit(2)
	}
	fmt.Printf("Seed %d\n", o.seed)
	// The servers of the sources would report each connection that a kill has cut.
	log.SetOutput(io.Discard)
	// A closed pipe must not end the program before it has stopped its servers.
	signal.Ignore(syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, o)
	interrupted := ctx.Err() != nil
	switch stop(); {
	case interrupted:
		fmt.Fprintln(os.Stderr, "Interrupted")
		os.Exit(1)
	case err != nil:
		fmt.Fprintf(os.Stderr, "\n%v\n\nFailed: make chaos SEED=%d KILLS=%d CHAOSFLAGS=\"-sweep=%t -patience=%s -trouble-every=%d\"\n",
			err, o.seed, o.kills, o.sweep, o.patience, o.troubleEvery)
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

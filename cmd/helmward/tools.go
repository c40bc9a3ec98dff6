package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/helmward/helmward/internal/cli"
	"github.com/helmward/helmward/internal/documents"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/render"
	"github.com/helmward/helmward/internal/source"
)

// toolFlags are those of the commands that fetch charts.
type toolFlags struct {
	cluster clusterFlags
	sources source.Options
	inputs  inputs.Options
	caps    render.Options
}

// add hides the webhook's settings, which are seldom needed here, from the help.
func (t *toolFlags) add(flags *pflag.FlagSet) {
	addInputFlags(flags, &t.sources, &t.inputs, &t.caps)
	flags.VisitAll(func(flag *pflag.Flag) { flag.Hidden = flag.Name != "cache-dir" && flag.Name != "allow-own-identity" })
	t.cluster.add(flags)
}

func (t *toolFlags) with(ctx context.Context, run func(cli.Tools) error) error {
	log.SetLogger(logr.Discard())
	cleanUp, err := ensureCacheDir(&t.sources)
	if err != nil {
		return err
	}
	defer cleanUp()
	sources, err := source.New(ctx, t.sources)
	if err != nil {
		return err
	}
	return run(cli.Tools{Inputs: inputs.Resolver{Sources: sources, Options: t.inputs}, Pool: render.NewPool(t.caps), Namespace: t.cluster.namespace()})
}

func ensureCacheDir(sources *source.Options) (cleanUp func(), err error) {
	if sources.CacheDir != "" {
		return func() {}, nil
	}
	if sources.CacheDir, err = os.MkdirTemp("", "helmward-"); err != nil {
		return nil, fmt.Errorf("set --cache-dir to a folder that can be written: %w", err)
	}
	return func() { _ = os.RemoveAll(sources.CacheDir) }, nil
}

// errNo is an answer that has been printed, and gives exit code 1.
var errNo = exitError{1, errors.New("")}

// fileCommand holds what the commands that read documents share. They exit with 2 when they cannot run.
type fileCommand struct {
	toolFlags
	files fileFlags
	// onFiles is run with the documents. onStored, unless nil, is run instead if a HelmRelease is named.
	onFiles  func(cli.Tools, []documents.Document) error
	onStored func(tools cli.Tools, name string) error
}

func (f *fileCommand) attach(command *cobra.Command) {
	f.add(command.Flags())
	f.files.add(command.Flags())
	command.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return exitError{2, err} })
	command.RunE = func(command *cobra.Command, args []string) error { return couldNotRun(f.run(command, args)) }
}

func (f *fileCommand) run(command *cobra.Command, args []string) error {
	switch {
	case f.files.given() && len(args) == 0:
		found, err := f.files.read(command)
		if err != nil {
			return err
		}
		return f.with(command.Context(), func(tools cli.Tools) error { return f.onFiles(tools, found) })
	case f.onStored == nil:
		return errors.New("name each file or folder with -f, or a kustomization with -k")
	case f.files.given() || len(args) != 1:
		return errors.New("name one HelmRelease, or each file or folder with -f, or a kustomization with -k")
	default:
		return f.with(command.Context(), func(tools cli.Tools) error { return f.onStored(tools, args[0]) })
	}
}

// couldNotRun gives exit code 2 to an error that is no answer.
func couldNotRun(err error) error {
	if err != nil && !errors.Is(err, errNo) {
		return exitError{2, err}
	}
	return err
}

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

// onFiles makes a command read documents, and exit with 2 when it cannot run.
func onFiles(command *cobra.Command, tools *toolFlags, run func(cli.Tools, []documents.Document) error) {
	var paths []string
	tools.add(command.Flags())
	command.Flags().StringArrayVarP(&paths, "filename", "f", nil, "file, folder, or - for standard input; may be repeated")
	command.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return exitError{2, err} })
	command.RunE = func(command *cobra.Command, args []string) error {
		if len(paths) == 0 || len(args) > 0 {
			return exitError{2, errors.New("name each file or folder with -f")}
		}
		found, err := documents.Read(command.InOrStdin(), paths...)
		if err == nil {
			err = tools.with(command.Context(), func(t cli.Tools) error { return run(t, found) })
		}
		return couldNotRun(err)
	}
}

// couldNotRun gives exit code 2 to an error that is no answer.
func couldNotRun(err error) error {
	if err != nil && !errors.Is(err, errNo) {
		return exitError{2, err}
	}
	return err
}

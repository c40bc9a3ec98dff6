// Helmward is an admission webhook and a reconciler for Helm releases.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/helmward/helmward/internal/crdcheck"
	"github.com/helmward/helmward/internal/render"
)

func main() {
	render.ServeIfChild()
	// Helm prints values through package log.
	log.SetOutput(io.Discard)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	root, args := rootCommand(), os.Args[1:]
	// kubectl finds a plugin, and its completion, by these names.
	switch strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe") {
	case "kubectl-helmward":
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl helmward"}
	case "kubectl_complete-helmward":
		args = append([]string{cobra.ShellCompRequestCmd}, args...)
	default:
		args = withCommand(root, args)
	}
	root.SetArgs(args)
	if err := root.ExecuteContext(ctx); err != nil {
		if !errors.Is(err, errNo) {
			fmt.Fprintln(os.Stderr, "helmward:", err)
		}
		if exit, ok := errors.AsType[exitError](err); ok {
			os.Exit(exit.code)
		}
		os.Exit(1)
	}
}

// exitError ends the process with its own exit code.
type exitError struct {
	code int
	error
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "helmward",
		Short:         "Refuse broken Helm releases at kubectl apply, and upgrade the others only when they change",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.Version, _ = versions()
	root.AddCommand(actCommands()...)
	root.AddCommand(pendingCommand(), approveCommand())
	root.AddCommand(validateCommand(), templateCommand(), diffCommand(), statusCommand(), webhookCommand(), reconcilerCommand(), migrateCommand(), versionCommand(), &cobra.Command{
		Use:   "crds",
		Short: "Print the CRDs that this binary needs",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			_, err := command.OutOrStdout().Write(crdcheck.YAML())
			return err
		},
	})
	return root
}

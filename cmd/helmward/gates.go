package main

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/helmward/helmward/internal/cli"
)

func pendingCommand() *cobra.Command {
	var (
		flags clusterFlags
		all   bool
	)
	command := &cobra.Command{
		Use:   "pending",
		Short: "List the changes that a gate holds",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			cluster, err := flags.connect()
			if err != nil {
				return err
			}
			namespace := flags.namespace()
			if all {
				namespace = ""
			}
			return cli.Pending(command.Context(), cluster, namespace, command.OutOrStdout(), command.ErrOrStderr())
		},
	}
	flags.add(command.Flags())
	command.Flags().BoolVarP(&all, "all-namespaces", "A", false, "list those of all namespaces")
	return command
}

func approveCommand() *cobra.Command {
	var (
		flags   toolFlags
		approve cli.Approve
	)
	command := &cobra.Command{
		Use:               "approve NAME",
		Short:             "Show a release's pending change, ask, approve it, and follow the rollout",
		ValidArgsFunction: flags.cluster.completeNames,
		RunE: func(command *cobra.Command, args []string) (err error) {
			if len(args) != 1 {
				return errors.New("name one HelmRelease; `helmward pending` lists those that wait")
			}
			if command.Flags().Changed("id") && approve.ID == "" {
				return errors.New("--id is empty; leave it out to approve whichever change is pending")
			}
			if approve.Config, err = flags.cluster.config(); err != nil {
				return err
			}
			approve.Name, approve.In, approve.Out, approve.Notes = args[0], command.InOrStdin(), command.OutOrStdout(), command.ErrOrStderr()
			return flags.with(command.Context(), func(tools cli.Tools) error {
				approve.Tools = tools
				return approve.Run(command.Context())
			})
		},
	}
	flags.add(command.Flags())
	command.Flags().StringVar(&approve.ID, "id", "", "approve only the change with this id; if none is pending, approve it in advance")
	command.Flags().BoolVarP(&approve.Yes, "yes", "y", false, "do not ask")
	command.Flags().BoolVar(&approve.SkipGates, "skip-gates", false, "also pass windows, the minimum age and promotion")
	command.Flags().DurationVar(&approve.Timeout, "timeout", 10*time.Minute, "how long to wait for the rollout; 0 does not wait")
	return command
}

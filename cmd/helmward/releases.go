package main

import (
	"errors"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/cli"
)

func (c *clusterFlags) connect() (client.WithWatch, error) {
	log.SetLogger(logr.Discard())
	config, err := c.config()
	if err != nil {
		return nil, err
	}
	return cli.Connect(config)
}

// completeNames offers the releases of the namespace.
func (c *clusterFlags) completeNames(command *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	var (
		all   v1.HelmReleaseList
		names []string
	)
	if cluster, err := c.connect(); err == nil && len(args) == 0 && cluster.List(command.Context(), &all, client.InNamespace(c.namespace())) == nil {
		for _, release := range all.Items {
			names = append(names, release.Name)
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func statusCommand() *cobra.Command {
	var (
		flags      toolFlags
		all, watch bool
	)
	command := &cobra.Command{
		Use:               "status [NAME]",
		Short:             "List releases with their versions, health and drift, or show one with its objects and history",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: flags.cluster.completeNames,
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) > 0 && all {
				return errors.New("a name needs one namespace; leave out --all-namespaces")
			}
			if len(args) > 0 && args[0] == "" {
				return errors.New("the name is empty; leave it out to list the releases")
			}
			return flags.with(command.Context(), func(tools cli.Tools) error {
				cluster, err := flags.cluster.connect()
				if err != nil {
					return err
				}
				tools.Inputs.Objects, tools.Inputs.Accounts = cluster, cluster
				status := cli.Status{Inputs: &tools.Inputs, Out: command.OutOrStdout(), Notes: command.ErrOrStderr()}
				if !all {
					status.Key.Namespace = tools.Namespace
				}
				if len(args) > 0 {
					status.Key.Name = args[0]
				}
				if watch {
					return status.Watch(command.Context(), cluster)
				}
				return status.Print(command.Context(), cluster)
			})
		},
	}
	flags.add(command.Flags())
	command.Flags().BoolVarP(&all, "all-namespaces", "A", false, "list those of all namespaces")
	command.Flags().BoolVarP(&watch, "watch", "w", false, "print again at each change, until interrupted")
	return command
}

func actCommands() []*cobra.Command {
	return []*cobra.Command{
		actCommand("sync", "Ask a release's sources now, and upgrade if they have something new", cli.Sync),
		actCommand("suspend", "Start nothing new for a release", cli.Suspend),
		actCommand("resume", "End a suspension", cli.Resume),
		actCommand("redeploy", "Upgrade a release with nothing changed", cli.Redeploy),
	}
}

func actCommand(name, short string, edit cli.Edit) *cobra.Command {
	var (
		flags   clusterFlags
		timeout time.Duration
	)
	command := &cobra.Command{
		Use: name + " NAME", Short: short, ValidArgsFunction: flags.completeNames,
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("name one HelmRelease; `helmward status` lists them")
			}
			cluster, err := flags.connect()
			if err != nil {
				return err
			}
			return cli.Act(command.Context(), cluster, client.ObjectKey{Namespace: flags.namespace(), Name: args[0]}, edit, timeout, command.OutOrStdout())
		},
	}
	flags.add(command.Flags())
	command.Flags().DurationVar(&timeout, "timeout", 10*time.Minute, "how long to wait for the result; 0 does not wait")
	return command
}

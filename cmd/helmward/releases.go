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

func (c *clusterFlags) connect() (client.Client, error) {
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
		flags toolFlags
		all   bool
	)
	command := &cobra.Command{
		Use:               "status [NAME]",
		Short:             "List releases with the versions on offer, or show one with its history",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: flags.cluster.completeNames,
		RunE: func(command *cobra.Command, args []string) error {
			return flags.with(command.Context(), func(tools cli.Tools) (err error) {
				switch tools.Inputs.Objects, err = flags.cluster.connect(); {
				case err != nil:
					return err
				case len(args) > 0 && all:
					return errors.New("a name needs one namespace; leave out --all-namespaces")
				case len(args) > 0:
					return cli.Describe(command.Context(), &tools.Inputs, client.ObjectKey{Namespace: tools.Namespace, Name: args[0]}, command.OutOrStdout())
				case all:
					tools.Namespace = ""
				}
				return cli.List(command.Context(), &tools.Inputs, tools.Namespace, command.OutOrStdout(), command.ErrOrStderr())
			})
		},
	}
	flags.add(command.Flags())
	command.Flags().BoolVarP(&all, "all-namespaces", "A", false, "list those of all namespaces")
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

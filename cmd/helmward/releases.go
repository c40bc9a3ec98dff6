package main

import (
	"errors"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/labels"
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

// selectionFlags pick several releases.
type selectionFlags struct {
	allNamespaces bool
	labels        labels.Selector
}

func (s *selectionFlags) add(flags *pflag.FlagSet) {
	flags.BoolVarP(&s.allNamespaces, "all-namespaces", "A", false, "take the releases of all namespaces")
	addFlag(flags, &checked[labels.Selector]{target: &s.labels, kind: "selector", parse: func(text string) (labels.Selector, error) { return labels.Parse(text) }},
		"selector,l", "", "take only the releases with these labels, such as team=shop")
}

func (s *selectionFlags) selection(namespace string, args []string) (cli.Selection, error) {
	switch {
	case len(args) == 0 && s.allNamespaces:
		return cli.Selection{Labels: s.labels}, nil
	case len(args) == 0:
		return cli.Selection{ObjectKey: client.ObjectKey{Namespace: namespace}, Labels: s.labels}, nil
	case s.allNamespaces:
		return cli.Selection{}, errors.New("a name needs one namespace; leave out --all-namespaces")
	case !s.labels.Empty():
		return cli.Selection{}, errors.New("give a name or --selector, not both")
	case args[0] == "":
		return cli.Selection{}, errors.New("the name is empty; `helmward status` with no name lists the releases")
	default:
		return cli.Selection{ObjectKey: client.ObjectKey{Namespace: namespace, Name: args[0]}}, nil
	}
}

func statusCommand() *cobra.Command {
	var (
		flags  toolFlags
		picked selectionFlags
		status cli.Status
		watch  bool
	)
	command := &cobra.Command{
		Use:               "status [NAME]",
		Short:             "List releases with their versions, health and drift, or show one with its objects and history",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: flags.cluster.completeNames,
		RunE: func(command *cobra.Command, args []string) (err error) {
			if status.Selection, err = picked.selection(flags.cluster.namespace(), args); err != nil {
				return err
			}
			return flags.with(command.Context(), func(tools cli.Tools) error {
				cluster, err := flags.cluster.connect()
				if err != nil {
					return err
				}
				tools.Inputs.Objects, tools.Inputs.Accounts = cluster, cluster
				status.Inputs, status.Out, status.Notes = &tools.Inputs, command.OutOrStdout(), command.ErrOrStderr()
				if watch {
					return status.Watch(command.Context(), cluster)
				}
				return status.Print(command.Context(), cluster)
			})
		},
	}
	flags.add(command.Flags())
	picked.add(command.Flags())
	choiceFlag(command.Flags(), &status.Format, "output,o", "format of the output", "text", cli.FormatJSON, cli.FormatYAML)
	command.Flags().BoolVarP(&watch, "watch", "w", false, "print again at each change, until interrupted")
	return command
}

func actCommands() []*cobra.Command {
	return []*cobra.Command{
		actCommand("sync", "Ask the sources of releases now, and upgrade if they have something new", cli.Sync),
		actCommand("suspend", "Start nothing new for releases", cli.Suspend),
		actCommand("resume", "End the suspension of releases", cli.Resume),
		actCommand("redeploy", "Upgrade releases with nothing changed", cli.Redeploy),
	}
}

func actCommand(name, short string, edit cli.Edit) *cobra.Command {
	var (
		flags  clusterFlags
		picked selectionFlags
		act    = cli.Act{Edit: edit}
		all    bool
	)
	command := &cobra.Command{
		Use: name + " (NAME | --all | -l SELECTOR)", Short: short, ValidArgsFunction: flags.completeNames,
		RunE: func(command *cobra.Command, args []string) error {
			// An empty selector, as from an unset variable, must not stand for all releases.
			if len(args) > 1 || (len(args) == 1) == (all || !picked.labels.Empty()) {
				return errors.New("name one HelmRelease, or give --all or --selector; `helmward status` lists them")
			}
			selection, err := picked.selection(flags.namespace(), args)
			if err != nil {
				return err
			}
			cluster, err := flags.connect()
			if err != nil {
				return err
			}
			act.Out = command.OutOrStdout()
			return act.Run(command.Context(), cluster, selection)
		},
	}
	flags.add(command.Flags())
	picked.add(command.Flags())
	command.Flags().BoolVar(&all, "all", false, "take every release of the namespace")
	command.Flags().DurationVar(&act.Timeout, "timeout", 10*time.Minute, "how long to wait for the result; 0 does not wait")
	return command
}

package main

import (
	"errors"
	"fmt"

	"github.com/fatih/color"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/helmward/helmward/internal/cli"
	"github.com/helmward/helmward/internal/documents"
)

// offlineFlags describe the cluster that files are rendered for.
type offlineFlags struct {
	kubeVersion string
	apiVersions []string
}

func (o *offlineFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&o.kubeVersion, "kube-version", "1.34.0", "version of Kubernetes to render files for")
	flags.StringSliceVar(&o.apiVersions, "api-versions", nil, "APIs that the cluster has besides Kubernetes' own, such as cert-manager.io/v1")
}

func (o *offlineFlags) cluster() (*cli.Imagined, error) {
	cluster, err := cli.Imagine(o.kubeVersion, o.apiVersions)
	if err != nil {
		return nil, fmt.Errorf("--kube-version: %w", err)
	}
	return cluster, nil
}

func validateCommand() *cobra.Command {
	var (
		flags   fileCommand
		offline offlineFlags
		output  string
		strict  bool
	)
	command := &cobra.Command{
		Use:   "validate (-f FILE|DIR|- | -k DIR)",
		Short: "Run the checks of admission on files, with no cluster",
		Long: `Run the checks of admission on files, with no cluster.

ChartSources, ConfigMaps, Secrets, Namespaces and policies come from the same files. It says what it could not check.
The exit code is 0 if all is valid, 1 if something is not, and 2 if the command could not run.`,
	}
	flags.onFiles = func(tools cli.Tools, found []documents.Document) error {
		cluster, err := offline.cluster()
		if err != nil {
			return err
		}
		report := cli.Validate(command.Context(), tools, cluster, found)
		if strict {
			report.FailOnWarnings()
		}
		if err := errors.Join(command.Context().Err(), report.Write(command.OutOrStdout(), output)); err != nil || report.Valid {
			return err
		}
		if !report.Faulty {
			return errors.New("a source did not answer, so not all could be checked")
		}
		return errNo
	}
	flags.attach(command)
	offline.add(command.Flags())
	choiceFlag(command.Flags(), &output, "output,o", "format of the findings; github is annotations for GitHub Actions", "text", cli.FormatJSON, cli.FormatGitHub)
	command.Flags().BoolVar(&strict, "strict", false, "fail on warnings too")
	return command
}

func templateCommand() *cobra.Command {
	var (
		flags    fileCommand
		offline  offlineFlags
		template cli.Template
	)
	command := &cobra.Command{
		Use:   "template (NAME | -f FILE|DIR|- | -k DIR)",
		Short: "Print the objects that a release renders, or its values, with secrets masked",
		Long: `Print the objects that a release renders, or its values, with secrets masked.

Files are rendered with no cluster, as a first install. A stored release is rendered as its next revision.
The exit code is 0, or 2 on an error.`,
		ValidArgsFunction: flags.cluster.completeNames,
	}
	with := func(tools cli.Tools) cli.Template {
		template.Tools, template.Out, template.Notes = tools, command.OutOrStdout(), command.ErrOrStderr()
		template.Values = template.Values || template.Defaults
		return template
	}
	flags.onFiles = func(tools cli.Tools, found []documents.Document) error {
		cluster, err := offline.cluster()
		if err != nil {
			return err
		}
		return with(tools).OfFiles(command.Context(), cluster, found)
	}
	flags.onStored = func(tools cli.Tools, name string) error {
		config, err := flags.cluster.config()
		if err != nil {
			return err
		}
		return with(tools).OfStored(command.Context(), config, name)
	}
	flags.attach(command)
	offline.add(command.Flags())
	command.Flags().BoolVar(&template.Values, "values", false, "print the values that the release gives its chart, merged from all their sources")
	command.Flags().BoolVar(&template.Defaults, "all-values", false, "like --values, but with the chart's defaults")
	return command
}

func diffCommand() *cobra.Command {
	var (
		flags  fileCommand
		diff   cli.Diff
		colour string
	)
	command := &cobra.Command{
		Use:   "diff (NAME | -f FILE|DIR|- | -k DIR)",
		Short: "Show the pending change of a release, or what applying files would change, with the id to approve",
		Long: `Show the pending change of a release, or what applying files would change, with the id to approve.

It sends the writes as dry runs with your rights, and changes nothing.
The exit code is 0 if nothing would be deployed, 1 if something would or --live finds drift, and 2 on an error.`,
		ValidArgsFunction: flags.cluster.completeNames,
	}
	// show runs one of the two kinds of diff.
	show := func(tools cli.Tools, run func() (differs bool, err error)) (err error) {
		diff.Tools, diff.Out, diff.Notes = tools, command.OutOrStdout(), command.ErrOrStderr()
		if diff.Config, err = flags.cluster.config(); err != nil {
			return err
		}
		if colour != "auto" {
			color.NoColor = colour == "never"
		}
		differs, err := run()
		if err == nil && differs {
			return errNo
		}
		return err
	}
	flags.onFiles = func(tools cli.Tools, found []documents.Document) error {
		return show(tools, func() (bool, error) { return diff.OfFiles(command.Context(), found) })
	}
	flags.onStored = func(tools cli.Tools, name string) error {
		return show(tools, func() (bool, error) { return diff.OfStored(command.Context(), name) })
	}
	flags.attach(command)
	choiceFlag(command.Flags(), &colour, "color", "when to colour the diff", "auto", "always", "never")
	command.Flags().BoolVar(&diff.Live, "live", false, "compare with the objects in the cluster instead of the deployed manifest, and name the workloads that would restart")
	return command
}

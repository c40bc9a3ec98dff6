package main

import (
	"errors"
	"fmt"

	"github.com/fatih/color"
	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"

	"github.com/helmward/helmward/internal/cli"
	"github.com/helmward/helmward/internal/documents"
)

func validateCommand() *cobra.Command {
	var (
		flags               toolFlags
		output, kubeVersion string
		apiVersions         []string
		strict              bool
	)
	command := &cobra.Command{
		Use:   "validate -f FILE|DIR|-",
		Short: "Run the checks of admission on files, with no cluster",
		Long: `Run the checks of admission on files, with no cluster.

ChartSources, ConfigMaps, Secrets, Namespaces and policies come from the same files. It says what it could not check.
The exit code is 0 if all is valid, 1 if something is not, and 2 if the command could not run.`,
	}
	onFiles(command, &flags, func(tools cli.Tools, found []documents.Document) error {
		cluster, err := cli.Imagine(kubeVersion, apiVersions)
		if err != nil {
			return fmt.Errorf("--kube-version: %w", err)
		}
		report := cli.Validate(command.Context(), tools, cluster, found)
		if strict {
			report.FailOnWarnings()
		}
		if err := errors.Join(command.Context().Err(), report.Write(command.OutOrStdout(), output == "json")); err != nil || report.Valid {
			return err
		}
		if !report.Faulty {
			return errors.New("a source did not answer, so not all could be checked")
		}
		return errNo
	})
	choiceFlag(command.Flags(), &output, "output,o", "format of the findings", "text", "json")
	command.Flags().BoolVar(&strict, "strict", false, "fail on warnings too")
	command.Flags().StringVar(&kubeVersion, "kube-version", "1.34.0", "version of Kubernetes to render for")
	command.Flags().StringSliceVar(&apiVersions, "api-versions", nil, "APIs that the cluster has besides Kubernetes' own, such as cert-manager.io/v1")
	return command
}

func diffCommand() *cobra.Command {
	var (
		flags  toolFlags
		colour string
	)
	command := &cobra.Command{
		Use:   "diff NAME | -f FILE|DIR|-",
		Short: "Show the pending change of a release, or what applying files would change, with the id to approve",
		Long: `Show the pending change of a release, or what applying files would change, with the id to approve.

It sends the writes as dry runs with your rights, and changes nothing.
The exit code is 0 if nothing would be deployed, 1 if something would, and 2 on an error.`,
		ValidArgsFunction: flags.cluster.completeNames,
	}
	// show runs one of the two kinds of diff.
	show := func(diff func(*rest.Config) (differs bool, err error)) error {
		config, err := flags.cluster.config()
		if err != nil {
			return err
		}
		if colour != "auto" {
			color.NoColor = colour == "never"
		}
		differs, err := diff(config)
		if err == nil && differs {
			return errNo
		}
		return err
	}
	onFiles(command, &flags, func(tools cli.Tools, found []documents.Document) error {
		return show(func(config *rest.Config) (bool, error) {
			return cli.Diff(command.Context(), tools, config, found, command.OutOrStdout(), command.ErrOrStderr())
		})
	})
	ofFiles := command.RunE
	command.RunE = func(command *cobra.Command, args []string) error {
		switch hasFiles := command.Flags().Changed("filename"); {
		case hasFiles:
			return ofFiles(command, args)
		case len(args) != 1:
			return exitError{2, errors.New("name one HelmRelease, or each file or folder with -f")}
		}
		return couldNotRun(flags.with(command.Context(), func(tools cli.Tools) error {
			return show(func(config *rest.Config) (bool, error) {
				return cli.DiffLive(command.Context(), tools, config, args[0], command.OutOrStdout())
			})
		}))
	}
	choiceFlag(command.Flags(), &colour, "color", "when to colour the diff", "auto", "always", "never")
	return command
}

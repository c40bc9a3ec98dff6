package main

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// addOldFlags accepts those of the old helm-operator's flags that have no meaning here, each with a notice.
func addOldFlags(flags *pflag.FlagSet) {
	const noTiller = "Helmward does not talk to Tiller, so it does nothing"
	ignore := func(why string, names ...string) {
		for _, name := range names {
			if flags.Lookup(name) == nil {
				flags.String(name, "", "")
			}
			_ = flags.MarkDeprecated(name, why) // The flag exists.
		}
	}
	switches := []string{"tiller-tls-enable", "tiller-tls-verify", "convert-tiller-out-cluster"}
	for _, name := range switches {
		flags.Bool(name, false, "")
	}
	ignore(noTiller, append(switches, "tiller-ip", "tiller-port", "tiller-namespace", "tiller-tls-key-path", "tiller-tls-cert-path",
		"tiller-tls-ca-cert-path", "tiller-tls-hostname", "convert-release-storage")...)
	ignore("a status is written as soon as it changes, so it does nothing", "status-update-interval")
	ignore("it does nothing; put the credentials in a Secret, and name that in secretRef", "helm-repository-import")
	flags.StringSlice("enabled-helm-versions", []string{"v3"}, "must include v3; spec.helmVersion chooses between v3 and v4")
}

func checkOldFlags(command *cobra.Command) error {
	versions, err := command.Flags().GetStringSlice("enabled-helm-versions")
	switch {
	case err != nil:
		return err
	case !slices.Contains(versions, "v3"):
		return errors.New("--enabled-helm-versions must have v3; convert Helm 2 releases with the helm-2to3 plugin")
	case len(versions) > 1:
		command.PrintErrln("Of --enabled-helm-versions, only v3 is supported")
	}
	return nil
}

// withCommand reads flags with no command as the old helm-operator's command line.
func withCommand(root *cobra.Command, args []string) []string {
	if len(args) == 0 || !strings.HasPrefix(args[0], "-") || slices.Contains([]string{"-h", "--help", "--version", "-n"}, args[0]) {
		return args
	}
	if found, _, err := root.Find(args); err == nil && found != root {
		return args
	}
	return append([]string{"reconciler"}, args...)
}

package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// version is set by the linker.
var version string

// versions returns that of this binary, which `go install` records in another place, and that of Helm in it.
func versions() (own, helm string) {
	info, _ := debug.ReadBuildInfo() // Every binary that is built from a module has it.
	for _, module := range info.Deps {
		if module.Path == "helm.sh/helm/v3" {
			helm = module.Version
		}
	}
	return cmp.Or(version, info.Main.Version), helm
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version of this build",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			own, helm := versions()
			_, err := fmt.Fprintf(command.OutOrStdout(), "helmward %s (Helm %s, %s, %s/%s)\n", own, helm, runtime.Version(), runtime.GOOS, runtime.GOARCH)
			return err
		},
	}
}

package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/migrate"
)

type migrateFlags struct {
	cluster                    clusterFlags
	files                      fileFlags
	fromCluster, allNamespaces bool
	fromHelm                   string
	chart                      v1.Chart
}

func migrateCommand() *cobra.Command {
	var f migrateFlags
	command := &cobra.Command{
		Use:   "migrate (-f FILE|DIR|- | -k DIR | --from-cluster [NAME...] | --from-helm NAME)",
		Short: "Print manifests that take over the releases of Flux, Argo CD, the old helm-operator or Helm's command line",
		Long: `Print manifests that take over the releases of Flux, Argo CD, the old helm-operator or Helm's command line.

In a folder it follows each kustomization.yaml and Flux's Kustomizations.
It changes nothing. Every field that is not carried over is listed on standard error, and the last line has the counts.
The exit code is 0 if all was converted, 1 if something could not be, and 2 if the command could not run.`,
		Example: `  helmward migrate -f clusters/production > helmward.yaml
  helmward migrate --from-cluster --all-namespaces
  helmward migrate --from-helm web -n shop --chart-repository https://charts.example.com`,
		Args: cobra.ArbitraryArgs,
		RunE: func(command *cobra.Command, args []string) error {
			if err := f.check(args); err != nil {
				return exitError{2, err}
			}
			result, err := f.convert(command, args)
			if err == nil {
				err = result.Write(command.OutOrStdout(), command.ErrOrStderr())
			}
			if err != nil {
				return exitError{2, err}
			}
			if result.Failed > 0 {
				return errNo
			}
			return nil
		},
	}
	command.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return exitError{2, err} })
	flags := command.Flags()
	f.cluster.add(flags)
	f.files.add(flags)
	flags.BoolVar(&f.fromCluster, "from-cluster", false, "convert the live HelmReleases and Applications of the namespace, pinned to what is deployed")
	flags.BoolVarP(&f.allNamespaces, "all-namespaces", "A", false, "with --from-cluster, those of all namespaces")
	flags.StringVar(&f.fromHelm, "from-helm", "", "name of a release that Helm's command line installed")
	flags.StringVar(&f.chart.Repository, "chart-repository", "", "with --from-helm, the Helm repository or oci:// path that has the chart")
	flags.StringVar(&f.chart.Git, "chart-git", "", "with --from-helm, the Git repository that has the chart")
	flags.StringVar(&f.chart.Path, "chart-path", "", "with --chart-git, the chart's folder; . is the root")
	flags.StringVar(&f.chart.Ref, "chart-ref", "", "with --chart-git, a branch, a tag or a commit")
	return command
}

// check stands in for cobra's flag groups, whose errors cannot be given an exit code.
func (f *migrateFlags) check(args []string) error {
	fromFiles, fromHelm, fromGit := f.files.given(), f.fromHelm != "", f.chart.Git != ""
	switch {
	case len(args) > 0 && !f.fromCluster:
		return fmt.Errorf("unexpected argument %q; name each file with -f", args[0])
	case fromFiles == (f.fromCluster || fromHelm) || f.fromCluster && fromHelm:
		return errors.New("give exactly one of -f or -k, --from-cluster and --from-helm")
	case f.allNamespaces && !f.fromCluster:
		return errors.New("--all-namespaces needs --from-cluster")
	case !fromHelm && f.chart != v1.Chart{}:
		return errors.New("the --chart flags need --from-helm")
	case fromHelm && fromGit == (f.chart.Repository != ""):
		return errors.New("a Helm release does not record where its chart came from; give one of --chart-repository and --chart-git")
	case fromGit != (f.chart.Path != "") || !fromGit && f.chart.Ref != "":
		return errors.New("--chart-git and --chart-path go together, and --chart-ref needs both")
	}
	return nil
}

func (f *migrateFlags) convert(command *cobra.Command, names []string) (migrate.Result, error) {
	namespace := f.cluster.namespace()
	if f.files.given() {
		return migrate.FromFiles(command.InOrStdin(), f.files.paths, f.files.kustomizations, namespace)
	}
	config, err := f.cluster.config()
	if err != nil {
		return migrate.Result{}, err
	}
	if f.fromHelm != "" {
		return migrate.FromHelm(command.Context(), config, namespace, f.fromHelm, f.chart)
	}
	if f.allNamespaces {
		namespace = ""
	}
	return migrate.FromCluster(command.Context(), config, namespace, names)
}

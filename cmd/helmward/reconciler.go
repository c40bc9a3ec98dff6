package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/helmward/helmward/internal/notify"
	"github.com/helmward/helmward/internal/process"
	"github.com/helmward/helmward/reconciler"
)

func reconcilerCommand() *cobra.Command {
	var (
		s           server
		options     reconciler.Options
		leaderElect bool
		lease       string
		eventsAddr  string
	)
	command := &cobra.Command{
		Use:   "reconciler",
		Short: "Install, upgrade and uninstall Helm releases",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if err := checkOldFlags(command); err != nil {
				return err
			}
			notifier, err := notify.Start(eventsAddr, log.Log)
			if err != nil {
				return fmt.Errorf("--events-addr %w", err)
			}
			defer notifier.Close()
			options.Notifier = notifier
			s.Trim, s.Watched, s.StopTimeout = reconciler.Trim, options.Watched(), options.ShutdownTimeout
			if leaderElect {
				s.Lease, s.LeaseNamespace = cmp.Or(lease, options.Lease(s.Scope)), cmp.Or(s.LeaseNamespace, s.cluster.namespace())
			}
			return s.run(command.Context(), func(ctx context.Context, p *process.Process) error { return reconciler.Setup(ctx, p, options) })
		},
	}
	flags := command.Flags()
	s.addFlags(flags)
	countFlag(flags, &options.Workers, "workers", "4", "releases worked on at a time; one that waits does not count, and one more is kept for a namespace with none")
	durationFlag(flags, &options.Interval, "charts-sync-interval", "3m", "how often a source is polled, unless a release or its ChartSource says")
	durationFlag(flags, &options.GitInterval, "git-poll-interval", "5m", "how often a Git repository is polled, unless a release or its ChartSource says")
	durationFlag(flags, &options.SettleTime, "settle-time", "10s", "how long a release's inputs must be quiet before a change of a ConfigMap or a Secret alone is deployed")
	flags.BoolVar(&options.WatchObjects, "watch-objects", true, "watch the objects of releases; without that, health is Unknown and drift is looked for at each interval")
	durationFlag(flags, &options.HealthDelay, "health-delay", "10s", "how long trouble with an object, or its recovery, must last before the condition Healthy changes")
	flags.BoolVar(&options.LogDiffs, "log-release-diffs", false, "log how each upgrade changes the objects, with secrets masked")
	flags.StringVarP(&options.Listen, "listen", "l", "", "address of POST /api/v1/sync-git, /healthz and /metrics; without it, none")
	flags.StringVar(&options.ReceiverAddr, "receiver-addr", "", "address of POST /hooks/<namespace>/<name>, which has a ChartSource asked at once; without it, none")
	// It is checked later, as the error of a flag quotes its value, and this one may hold credentials.
	flags.StringVar(&eventsAddr, "events-addr", "", "URL of Flux's notification-controller, to which each event is also posted; without it, none")
	durationFlag(flags, &options.StallTimeout, "stall-timeout", "5m", "how long queued work may stand still before /healthz fails")
	flags.StringVar(&options.DefaultServiceAccount, "default-service-account", "", "service account to impersonate, in its own namespace, for a release that names none")
	addFlag(flags, &checked[labels.Selector]{target: &options.Shard, kind: "selector", parse: func(text string) (labels.Selector, error) { return labels.Parse(text) }},
		"shard-selector", "", "reconcile only the HelmReleases and ChartSources with these labels, under a lease of their own")
	durationFlag(flags, &options.ShutdownTimeout, "shutdown-timeout", "25s", "how long hooks that are running may hold up a stop")
	flags.BoolVar(&leaderElect, "leader-elect", true, "work only while holding a lease; turn off only where one reconciler runs")
	flags.StringVar(&lease, "leader-election-id", "", "name of the lease; without it, one that follows the shard and the allowed namespaces")
	flags.StringVar(&s.LeaseNamespace, "leader-election-namespace", "", "namespace of the lease; without it, that of the pod or the kubeconfig")
	addOldFlags(flags)
	return command
}

package main

import (
	"context"
	"errors"
	"log/slog"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/go-logr/logr"
	"github.com/spf13/pflag"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/metrics"
	"github.com/helmward/helmward/internal/process"
	"github.com/helmward/helmward/internal/render"
	"github.com/helmward/helmward/internal/source"
)

// server holds the flags that the webhook and the reconciler share.
type server struct {
	process.Options
	cluster             clusterFlags
	logFormat, logLevel string
}

func (s *server) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&s.cluster.kubeconfig, "kubeconfig", "", "kubeconfig file; without it, KUBECONFIG, ~/.kube/config or the pod's service account")
	flags.StringVar(&s.cluster.overrides.ClusterInfo.Server, "master", "", "address of the API server, in place of that in the kubeconfig")
	flags.StringVar(&s.HealthAddr, "health-addr", ":8081", "address of /healthz and /readyz; 0 serves none")
	flags.StringVar(&s.MetricsAddr, "metrics-addr", ":8080", "address of /metrics; 0 serves none")
	flags.StringVar(&s.PprofAddr, "pprof-addr", "0", "address of /debug/pprof, which asks for no credentials; 0 serves none")
	durationFlag(flags, &s.StartTimeout, "start-timeout", "1m", "how long the API server may take to answer at start, and the caches to sync")
	flags.StringSliceVar((*[]string)(&s.Scope), "allow-namespace", nil, "watch only these namespaces, for which namespaced roles are enough")
	choiceFlag(flags, &s.logFormat, "log-format", "format of the log", "text", "json", "fmt")
	choiceFlag(flags, &s.logLevel, "log-level", "least level that is logged", "info", "debug", "error")
	addInputFlags(flags, &s.Sources, &s.Limits, &s.Render)
}

func addInputFlags(flags *pflag.FlagSet, sources *source.Options, limits *inputs.Limits, caps *render.Options) {
	durationFlag(flags, &caps.Timeout, "render-timeout", "10s", "longest that a chart may take to render")
	sizeFlag(flags, &caps.Memory, "render-memory", "512Mi", "most memory that a chart may take to render")
	countFlag(flags, &caps.Workers, "render-workers", "3", "most charts that render at a time, each in a process of its own")
	addFlag(flags, &checked[[]netip.Prefix]{target: &sources.DenyCIDRs, kind: "cidrs", parse: func(text string) ([]netip.Prefix, error) {
		ranges := sources.DenyCIDRs
		for one := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == ' ' }) {
			parsed, err := netip.ParsePrefix(one)
			if err != nil {
				return nil, errors.New("must be ranges such as 10.0.0.0/8,fd00::/8")
			}
			ranges = append(ranges, parsed)
		}
		return ranges, nil
	}}, "deny-cidrs", "", "address ranges that are never a source, besides link-local ones")
	flags.StringVar(&sources.CacheDir, "cache-dir", "", "folder that keeps indexes and charts across restarts; without it, a temporary one")
	sizeFlag(flags, &sources.DiskBudget, "cache-disk-size", "1Gi", "most that the cache folder holds")
	sizeFlag(flags, &sources.MemoryBudget, "cache-memory-size", "128Mi", "most memory that parsed indexes and loaded charts hold")
	durationFlag(flags, &sources.Timeout, "fetch-timeout", "1m", "deadline of one fetch from a source")
	sizeFlag(flags, &sources.MaxIndexSize, "max-index-size", "200Mi", "largest repository index")
	sizeFlag(flags, &sources.MaxArchiveSize, "max-archive-size", "50Mi", "largest chart archive")
	sizeFlag(flags, &sources.MaxUnpackedSize, "max-unpacked-size", "100Mi", "largest unpacked chart, nested archives included")
	sizeFlag(flags, &sources.MaxCheckoutSize, "max-checkout-size", "1Gi", "largest Git checkout")
	durationFlag(flags, &sources.GitTimeout, "git-timeout", "2m", "deadline of one fetch from Git")
	sizeFlag(flags, &limits.MaxValuesSize, "max-values-size", "4Mi", "largest values file")
	flags.StringVar(&limits.GitDefaultRef, "git-default-ref", "", "Git ref of a release that names none; without it, the remote's HEAD")
	addFlag(flags, &checked[bool]{target: &limits.SkipDepUpdate, kind: "bool", parse: func(text string) (bool, error) {
		update, err := strconv.ParseBool(text)
		return !update, err
	}}, "update-chart-deps", "true", "fetch the dependencies of charts from Git")
	flags.Lookup("update-chart-deps").NoOptDefVal = "true"
	countFlag(flags, &limits.MaxValuesReferences, "max-values-references", "100", "most references to values in one release")
}

// run starts a process, lets setup add its work, and returns when it ends.
func (s *server) run(ctx context.Context, setup func(context.Context, *process.Process) error) error {
	logger := s.startLog()
	own, _ := versions()
	logger.Info("Starting", "version", own)
	metrics.BuildInfo.WithLabelValues(own).Set(1)
	ctx, s.Scope = logr.NewContext(ctx, logger), slices.DeleteFunc(s.Scope, func(name string) bool { return name == "" })
	config, err := s.cluster.config()
	if err != nil {
		return err
	}
	cleanUp, err := ensureCacheDir(&s.Sources)
	if err != nil {
		return err
	}
	defer cleanUp()
	p, err := process.New(ctx, config, s.Options)
	if err != nil {
		return err
	}
	if err := setup(ctx, p); err != nil {
		return err
	}
	return p.Run(ctx)
}

func (s *server) startLog() logr.Logger {
	options := &slog.HandlerOptions{Level: map[string]slog.Level{"debug": -1, "error": slog.LevelError}[s.logLevel]}
	var handler slog.Handler = slog.NewTextHandler(os.Stderr, options)
	if s.logFormat == "json" {
		handler = slog.NewJSONHandler(os.Stderr, options)
	}
	logger := logr.FromSlogHandler(handler)
	log.SetLogger(logger)
	klog.SetLogger(logger)
	return logger
}

package main

import (
	"context"
	"log/slog"
	"os"
	"runtime/debug"
	"slices"

	"github.com/go-logr/logr"
	"github.com/spf13/pflag"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/helmward/helmward/internal/metrics"
	"github.com/helmward/helmward/internal/process"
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
	flags.BoolVar(&s.SecureMetrics, "metrics-secure", false, "serve /metrics over TLS, and only to a bearer token with the right to get that path")
	flags.StringVar(&s.MetricsCertDir, "metrics-cert-dir", "", "with --metrics-secure, the folder with tls.crt and tls.key; without it, a self-signed certificate")
	flags.StringVar(&s.PprofAddr, "pprof-addr", "0", "address of /debug/pprof, which asks for no credentials; 0 serves none")
	durationFlag(flags, &s.StartTimeout, "start-timeout", "1m", "how long the API server may take to answer at start, and the caches to sync")
	flags.StringSliceVar((*[]string)(&s.Scope), "allow-namespace", nil, "watch only these namespaces, for which namespaced roles are enough")
	choiceFlag(flags, &s.logFormat, "log-format", "format of the log", "text", "json", "fmt")
	choiceFlag(flags, &s.logLevel, "log-level", "least level that is logged", "info", "debug", "error")
	addInputFlags(flags, &s.Sources, &s.Inputs, &s.Render)
}

// run starts a process, lets setup add its work, and returns when it ends.
func (s *server) run(ctx context.Context, setup func(context.Context, *process.Process) error) error {
	// Most of the heap is short-lived. Against Go's 100, this saves a tenth of the memory for a few percent of CPU time.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(60)
	}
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

package main

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/helmward/helmward/internal/certs"
	"github.com/helmward/helmward/internal/process"
	"github.com/helmward/helmward/webhook"
)

func webhookCommand() *cobra.Command {
	var (
		s                               server
		options                         webhook.Options
		onUnreachable, tlsMode, service string
	)
	command := &cobra.Command{
		Use:   "webhook",
		Short: "Serve the admission webhooks",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			s.Trim, options.AdmitUnreachable = webhook.Trim, onUnreachable == "warn"
			if certificate := &options.Certificate; tlsMode != "files" {
				certificate.Mode, certificate.Host = certs.Mode(tlsMode), service+"."+certificate.Secret.Namespace+".svc"
			}
			if kind, name, _ := strings.Cut(options.Certificate.Issuer, "/"); kind != "" && name == "" {
				return errors.New("--cert-issuer must be Issuer/NAME or ClusterIssuer/NAME")
			}
			s.StopTimeout = options.ShutdownDelay
			return s.run(command.Context(), func(ctx context.Context, p *process.Process) error { return webhook.Setup(ctx, p, options) })
		},
	}
	flags := command.Flags()
	s.addFlags(flags)
	flags.StringVar(&options.Listen, "listen", ":9443", "address of the webhooks")
	choiceFlag(flags, &tlsMode, "tls", "where the certificate comes from", "files", string(certs.SelfManaged), string(certs.CertManager), string(certs.Supplied))
	flags.StringVar(&options.CertDir, "cert-dir", "/etc/helmward/tls", "with --tls=files, the folder with tls.crt and tls.key, which are reloaded")
	flags.StringVar(&options.Certificate.Secret.Name, "cert-secret", "helmward-webhook-tls", "unless --tls=files, the Secret that holds the certificate")
	durationFlag(flags, &options.Certificate.Lifetime, "cert-lifetime", "2160h", "lifetime of a certificate, which is renewed after two thirds of it")
	flags.StringVar(&options.Certificate.Issuer, "cert-issuer", "", "with --tls=cert-manager, Issuer/NAME or ClusterIssuer/NAME to use instead of a CA of its own")
	flags.StringVar(&options.Certificate.Secret.Namespace, "namespace", "helmward-system", "namespace of the webhook's Service, Secrets and Leases")
	flags.StringVar(&service, "service", "helmward-webhook", "Service through which the API server calls")
	flags.StringVar(&options.Certificate.Configuration, "webhook-configuration", "helmward", "name of the two webhook configurations that get the CA; so does one with 0- before that name")
	flags.StringVar(&options.ClientCAFile, "client-ca-file", "",
		"serve only callers whose client certificate a CA in this file verifies; without it, the API server is known by a token")
	flags.StringVar(&options.TokenSecret, "token-secret", "helmward-webhook-token", "the Secret that holds the token by which the API server is known; delete it to rotate the token")
	flags.StringVar(&options.DefaultServiceAccount, "default-service-account", "", "the same as the reconciler's")
	flags.StringVar(&options.ReconcilerUser, "reconciler-user", "",
		"who the reconciler runs as, to be impersonated for lookup and dry runs where a release has no service account; empty uses the webhook's own rights")
	flags.DurationVar(&options.ShutdownDelay, "shutdown-delay", 0, "how long requests are still served after SIGTERM")
	choiceFlag(flags, &onUnreachable, "on-unreachable", "what to do with a release whose source has never answered", "refuse", "warn")
	flags.StringSliceVar(&options.GitOpsFieldManagers, "gitops-field-managers", []string{"kustomize-controller", "argocd-controller"},
		"field managers that get a warning, not a refusal, for what the rest of their batch may mend")
	return command
}

package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/helmward/helmward/internal/process"
	"github.com/helmward/helmward/webhook"
)

func webhookCommand() *cobra.Command {
	var (
		s             server
		options       webhook.Options
		onUnreachable string
	)
	command := &cobra.Command{
		Use:   "webhook",
		Short: "Serve the admission webhooks",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			s.Trim, options.AdmitUnreachable = webhook.Trim, onUnreachable == "warn"
			return s.run(command.Context(), func(ctx context.Context, p *process.Process) error { return webhook.Setup(ctx, p, options) })
		},
	}
	flags := command.Flags()
	s.addFlags(flags)
	flags.StringVar(&options.Listen, "listen", ":9443", "address of the webhooks")
	flags.StringVar(&options.CertDir, "cert-dir", "/etc/helmward/tls", "folder with tls.crt and tls.key, which are reloaded when they change")
	choiceFlag(flags, &onUnreachable, "on-unreachable", "what to do with a release whose source has never answered", "refuse", "warn")
	flags.StringSliceVar(&options.GitOpsFieldManagers, "gitops-field-managers", []string{"kustomize-controller", "argocd-controller"},
		"field managers whose dry runs get a warning, not a refusal, for a missing reference")
	return command
}

{{ .Files.Get "generated/webhook.yaml" }}
{{ .Files.Get "generated/reconciler.yaml" }}

CONTROLLER_GEN_VERSION := v0.23.0
GOLANGCI_LINT_VERSION := v2.12.2

TOOLS := $(CURDIR)/.tools
CONTROLLER_GEN := $(TOOLS)/controller-gen-$(CONTROLLER_GEN_VERSION)/controller-gen
GOLANGCI_LINT ?= $(TOOLS)/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint
GENERATED := api/v1/zz_generated.deepcopy.go config/crd/*.yaml config/webhook/manifests.yaml docs/api.md

# The real control plane, for a recipe's shell.
WITH_ASSETS = assets=$$(test/assets.sh $(TOOLS)) && KUBEBUILDER_ASSETS=$$assets

.PHONY: build demo test lint generate verify

build:
	@echo "Building bin/helmward; the first build takes a few minutes"
	@test/progress.sh go build -o bin/helmward ./cmd/helmward

demo: build
	@test/progress.sh go build -o bin/demo ./test/demo
	@$(WITH_ASSETS) bin/demo $(if $(KEEP),-keep)

test: build
	@test/progress.sh go build -o bin/helm helm.sh/helm/v3/cmd/helm
	$(WITH_ASSETS) go test -count=1 -timeout=20m $(TESTFLAGS) ./...

lint: $(GOLANGCI_LINT)
	go vet ./...
	$(GOLANGCI_LINT) run

generate: $(CONTROLLER_GEN)
	$(CONTROLLER_GEN) object crd paths=./api/... output:crd:dir=config/crd
	$(CONTROLLER_GEN) webhook paths=./webhook/... output:webhook:dir=config/webhook
	go run ./test/apidocs > docs/api.md

# Fails if generating changes a file, whether or not the tree has uncommitted work.
verify:
	@before=$$(cksum $(GENERATED)) && $(MAKE) --no-print-directory generate && \
	  if [ "$$before" != "$$(cksum $(GENERATED))" ]; then echo "Generated files were out of date; commit the new ones" >&2; exit 1; fi
	go mod tidy -diff

$(CONTROLLER_GEN):
	GOBIN=$(@D) go install sigs.k8s.io/controller-tools/cmd/controller-gen@$(CONTROLLER_GEN_VERSION)

$(TOOLS)/golangci-lint-%/golangci-lint:
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$*

CONTROLLER_GEN_VERSION := v0.23.0
GOLANGCI_LINT_VERSION := v2.12.2
# The commit of the last released version.
RELEASED := 3ec02bb

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
IMAGE ?= localhost/helmward:$(VERSION)
CONTAINER_TOOL ?= $(shell docker info >/dev/null 2>&1 && echo docker || echo buildah)

TOOLS := $(CURDIR)/.tools
CONTROLLER_GEN := $(TOOLS)/controller-gen-$(CONTROLLER_GEN_VERSION)/controller-gen
GOLANGCI_LINT ?= $(TOOLS)/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint
GENERATED := api/v1/zz_generated.deepcopy.go config/*/*.yaml charts/helmward/generated/* docs/api.md

# The real control plane, for a recipe's shell.
WITH_ASSETS = assets=$$(test/assets.sh $(TOOLS)) && KUBEBUILDER_ASSETS=$$assets

.PHONY: build helm helm4 signers demo test chaos bench image e2e lint generate verify

build:
	@echo "Building bin/helmward; the first build takes a few minutes"
	@test/progress.sh go build -ldflags="-X main.version=$(VERSION)" -o bin/helmward ./cmd/helmward
	@ln -sf helmward bin/kubectl-helmward

helm:
	@test/progress.sh go build -o bin/helm helm.sh/helm/v3/cmd/helm

# The tests let Helm 4's command line and Helmward take turns on a release.
helm4: $(TOOLS)/helm4/complete

$(TOOLS)/helm4/complete:
	rm -rf $(@D)
	if command -v micromamba >/dev/null; then \
	  test/progress.sh micromamba create --yes --quiet --prefix $(@D) --override-channels --channel conda-forge kubernetes-helm=4.2.0; \
	else \
	  GOBIN=$(@D)/bin test/progress.sh go install helm.sh/helm/v4/cmd/helm@v4.3.2; \
	fi
	touch $@

# The tests sign with the real programs. Without micromamba, gpg and ssh-keygen must be on the PATH.
signers: $(TOOLS)/signers/complete

$(TOOLS)/signers/complete:
	rm -rf $(@D)
	if command -v micromamba >/dev/null; then \
	  test/progress.sh micromamba create --yes --quiet --prefix $(@D) --override-channels --channel conda-forge cosign=3.0.4 gnupg openssh; \
	else \
	  GOBIN=$(@D)/bin test/progress.sh go install github.com/sigstore/cosign/v3/cmd/cosign@v3.1.1; \
	fi
	touch $@

demo: build
	@test/progress.sh go build -o bin/demo ./test/demo
	@$(WITH_ASSETS) bin/demo $(if $(KEEP),-keep)

test: build helm helm4 signers
	go test $(TESTFLAGS) $$(go list ./... | grep -v /test/integration)
	$(WITH_ASSETS) go tool ginkgo --procs=3 --timeout=20m $(if $(FOCUS),--focus="$(FOCUS)") ./test/integration

# The race detector needs cgo, and so a C compiler.
chaos:
	@echo "Building bin/race/helmward; the first build takes a few minutes"
	@CGO_ENABLED=1 test/progress.sh go build -race -o bin/race/helmward ./cmd/helmward
	@test/progress.sh go build -o bin/chaos ./test/chaos
	@$(WITH_ASSETS) bin/chaos -binary=bin/race/helmward $(if $(SEED),-seed=$(SEED)) $(if $(KILLS),-kills=$(KILLS)) $(CHAOSFLAGS)

BENCH ?= sdk sdk-tuned helmward

bench: build
	@test/progress.sh go build -o bin/bench ./test/bench
	@$(WITH_ASSETS) bin/bench $(BENCH)

image:
	$(CONTAINER_TOOL) build --tag $(IMAGE) --build-arg VERSION=$(VERSION) $(if $(BUILDER),--build-arg BUILDER=$(BUILDER)) $(IMAGE_FLAGS) .

# The suite begins with an update from the released version, so it needs that commit's image and chart too.
e2e: image helm
	mkdir -p $(TOOLS)/$(RELEASED) && git archive $(RELEASED) | tar -x -C $(TOOLS)/$(RELEASED)
	$(MAKE) -C $(TOOLS)/$(RELEASED) image IMAGE=$(IMAGE)-released VERSION=$(RELEASED)
	$(WITH_ASSETS) IMAGE=$(IMAGE) RELEASED_IMAGE=$(IMAGE)-released RELEASED_CHART=$(TOOLS)/$(RELEASED)/charts/helmward \
	  CONTAINER_TOOL=$(CONTAINER_TOOL) test/e2e/run.sh

# The linter's cache holds absolute paths. Shared with another checkout, it would report that one's files, which no exclusion matches.
lint: $(GOLANGCI_LINT)
	go vet -tags e2e ./...
	GOLANGCI_LINT_CACHE=$(TOOLS)/lint-cache $(GOLANGCI_LINT) run

# CRDs, roles and webhook rules come from the code, for Kustomize and the chart alike. Kustomize gets the rest from the chart.
generate: $(CONTROLLER_GEN) helm
	$(CONTROLLER_GEN) object crd paths=./api/... output:crd:dir=config/crd
	$(CONTROLLER_GEN) webhook paths=./webhook/... output:webhook:dir=config/webhook
	cat webhook/announce.yaml >> config/webhook/manifests.yaml
	$(CONTROLLER_GEN) rbac:roleName=helmward-webhook paths=./webhook/... output:stdout > config/rbac/webhook.yaml
	$(CONTROLLER_GEN) rbac:roleName=helmward-reconciler paths=./reconciler/... output:stdout > config/rbac/reconciler.yaml
	cp config/crd/helmward.io_*.yaml config/webhook/manifests.yaml config/rbac/webhook.yaml config/rbac/reconciler.yaml charts/helmward/generated/
	bin/helm template helmward charts/helmward --namespace helmward-system --kube-version 1.30.0 \
	  $(foreach name,webhook reconciler rbac user-roles network-policies,--show-only templates/$(name).yaml) > config/workloads/manifests.yaml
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

CONTROLLER_GEN_VERSION := v0.23.0
GOLANGCI_LINT_VERSION := v2.12.2
GOVULNCHECK_VERSION := v1.11.0
GORELEASER_VERSION := 2.11.2
SYFT_VERSION := 1.44.0
# The commit of the last released version.
RELEASED := 3ec02bb

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
# The version of a release is its tag without the v. Any other commit gets a prerelease.
RELEASE ?= $(shell git describe --tags --exact-match --match 'v*' 2>/dev/null | cut -c2- | grep . || echo 0.0.0-g$$(git rev-parse --short HEAD 2>/dev/null))
REGISTRY ?= localhost:5000
GITHUB_OWNER ?= helmward
ARCHS ?= amd64 arm64
IMAGE ?= localhost/helmward:$(VERSION)
CONTAINER_TOOL ?= $(shell docker info >/dev/null 2>&1 && echo docker || echo buildah)

TOOLS := $(CURDIR)/.tools
CONTROLLER_GEN := $(TOOLS)/controller-gen-$(CONTROLLER_GEN_VERSION)/controller-gen
GOLANGCI_LINT ?= $(TOOLS)/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint
GENERATED := api/v1/zz_generated.deepcopy.go config/*/*.yaml config/schemas/*.json charts/helmward/generated/* docs/api.md

# The real control plane, for a recipe's shell.
WITH_ASSETS = assets=$$(test/assets.sh $(TOOLS)) && KUBEBUILDER_ASSETS=$$assets

# What test/release.sh and goreleaser take from their environment.
FOR_RELEASE = OUT=bin/release HELM=bin/helm IMAGE_TOOL=bin/image ARCHS="$(ARCHS)" RELEASE=$(RELEASE) REGISTRY=$(REGISTRY) \
  GITHUB_OWNER=$(GITHUB_OWNER) COSIGN=$(TOOLS)/signers/bin/cosign COSIGN_FLAGS="$(COSIGN_FLAGS)" PATH="$(TOOLS)/release/bin:$$PATH"

.PHONY: build helm helm4 signers image-tool binaries demo test chaos bench image install release push-release publish e2e lint vulncheck generate verify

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

test: build helm helm4 signers image-tool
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

image-tool:
	@test/progress.sh go build -o bin/image ./test/image

binaries: image-tool helm
	@for arch in $(ARCHS); do \
	  echo "Building for linux/$$arch; the first build takes a few minutes"; \
	  CGO_ENABLED=0 GOOS=linux GOARCH=$$arch test/progress.sh go build -trimpath -ldflags="-s -w -X main.version=v$(RELEASE)" \
	    -o bin/release/linux_$$arch/helmward ./cmd/helmward || exit; \
	done

install:
	@if [ "$(origin IMAGE)" = file ]; then echo "Name an image that your cluster can pull: make install IMAGE=registry.example.com/helmward" >&2; exit 1; fi
	@$(MAKE) --no-print-directory binaries
	@$(FOR_RELEASE) IMAGE=$(IMAGE) test/release.sh install $(HELMFLAGS)

# Without flags that name a key, cosign would open a browser to sign in public. So this signs only with COSIGN_FLAGS.
release: binaries signers $(TOOLS)/release/complete
	$(FOR_RELEASE) test/release.sh bundle
	$(FOR_RELEASE) goreleaser release --snapshot --clean --parallelism=1 --timeout=90m $(if $(COSIGN_FLAGS),,--skip=sign)

push-release: binaries signers
	$(FOR_RELEASE) test/release.sh bundle
	$(FOR_RELEASE) $(if $(COSIGN_FLAGS),,COSIGN=) test/release.sh push

publish: binaries signers $(TOOLS)/release/complete
	git describe --tags --exact-match --match 'v*'
	$(FOR_RELEASE) test/release.sh bundle
	$(FOR_RELEASE) test/release.sh push
	$(FOR_RELEASE) goreleaser release --clean --parallelism=1 --timeout=90m

$(TOOLS)/release/complete:
	rm -rf $(@D)
	if command -v micromamba >/dev/null; then \
	  test/progress.sh micromamba create --yes --quiet --prefix $(@D) --override-channels --channel conda-forge \
	    goreleaser=$(GORELEASER_VERSION) syft=$(SYFT_VERSION); \
	else \
	  GOBIN=$(@D)/bin test/progress.sh go install github.com/goreleaser/goreleaser/v2@v$(GORELEASER_VERSION) && \
	  GOBIN=$(@D)/bin test/progress.sh go install github.com/anchore/syft/cmd/syft@v$(SYFT_VERSION); \
	fi
	touch $@

# The suite begins with an update from the released version, so it needs that commit's image and chart too.
e2e: image helm
	mkdir -p $(TOOLS)/$(RELEASED) && git archive $(RELEASED) | tar -x -C $(TOOLS)/$(RELEASED)
	$(MAKE) -C $(TOOLS)/$(RELEASED) image IMAGE=$(IMAGE)-released VERSION=$(RELEASED)
	$(WITH_ASSETS) IMAGE=$(IMAGE) RELEASED_IMAGE=$(IMAGE)-released RELEASED_CHART=$(TOOLS)/$(RELEASED)/charts/helmward \
	  CONTAINER_TOOL=$(CONTAINER_TOOL) test/e2e/run.sh

# The linter's cache holds absolute paths. Shared with another checkout, it would report that one's files, which no exclusion matches.
lint: $(GOLANGCI_LINT)
	go vet -tags e2e ./...
	GOLANGCI_LINT_CACHE=$(TOOLS)/lint-cache $(GOLANGCI_LINT) run --allow-parallel-runners

# This asks Go's database of vulnerabilities, and so needs the network.
vulncheck:
	go run golang.org/x/vuln/cmd/govulncheck@$(GOVULNCHECK_VERSION) ./cmd/helmward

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
	go run ./test/schemas config/schemas

# Fails if generating changes a file, whether or not the tree has uncommitted work.
verify:
	@before=$$(cksum $(GENERATED)) && $(MAKE) --no-print-directory generate && \
	  if [ "$$before" != "$$(cksum $(GENERATED))" ]; then echo "Generated files were out of date; commit the new ones" >&2; exit 1; fi
	go mod tidy -diff

$(CONTROLLER_GEN):
	GOBIN=$(@D) go install sigs.k8s.io/controller-tools/cmd/controller-gen@$(CONTROLLER_GEN_VERSION)

$(TOOLS)/golangci-lint-%/golangci-lint:
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$*

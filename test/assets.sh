#!/bin/sh
# Prints the folder that holds kube-apiserver, kube-controller-manager, etcd and kubectl, and first installs them
# under $1 if it must.
set -eu
tools=$1
version=1.34.3
progress=$(dirname "$0")/progress.sh

if [ -n "${KUBEBUILDER_ASSETS:-}" ]; then
  echo "$KUBEBUILDER_ASSETS"
elif command -v micromamba >/dev/null; then
  prefix=$tools/kubernetes-$version
  if [ ! -e "$prefix/complete" ]; then
    echo "Getting Kubernetes $version and etcd from conda-forge" >&2
    rm -rf "$prefix"
    "$progress" micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
      "kubernetes-server=$version" "kubernetes-client=$version" etcd >&2
    touch "$prefix/complete"
  fi
  echo "$prefix/bin"
else
  echo "Getting Kubernetes ${version%.*} and etcd with setup-envtest" >&2
  folder=$("$progress" go run sigs.k8s.io/controller-runtime/tools/setup-envtest@v0.25.3 use "${version%.*}.x" --bin-dir "$tools/envtest" --print path)
  # envtest's archive lacks this one.
  manager=$folder/kube-controller-manager
  if [ ! -x "$manager" ]; then
    chmod u+w "$folder"
    url=https://dl.k8s.io/release/v$version/bin/linux/$(go env GOARCH)/kube-controller-manager
    curl --fail --location --progress-bar --output "$manager" "$url"
    echo "$(curl --fail --location --silent "$url.sha256")  $manager" | sha256sum --check --quiet >&2
    chmod +x "$manager"
  fi
  echo "$folder"
fi

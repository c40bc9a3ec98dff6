#!/bin/sh
# Gets $IMAGE into a cluster and runs the end-to-end suite there. Without KUBECONFIG, the cluster is a new kind.
set -eu
archive=$PWD/bin/image.tar
save() {
  rm -f "$archive"
  case $CONTAINER_TOOL in
    *buildah) "$CONTAINER_TOOL" push "$IMAGE" "docker-archive:$archive:$IMAGE" ;;
    *) "$CONTAINER_TOOL" save --output "$archive" "$IMAGE" ;;
  esac
}

if [ -z "${KUBECONFIG:-}" ]; then
  kind() { go run sigs.k8s.io/kind@v0.30.0 "$@" --name helmward-e2e; }
  export KUBECONFIG="$PWD/bin/kind.kubeconfig"
  trap 'kind delete cluster' EXIT
  kind create cluster --wait 2m
  save
  kind load image-archive "$archive"
elif [ -n "${E2E_LOAD:-}" ]; then
  save
  $E2E_LOAD "$archive"
else
  "$CONTAINER_TOOL" push "$IMAGE"
fi
go test -tags e2e -count=1 -timeout=25m ./test/e2e -v -ginkgo.v

#!/bin/sh
# Gets $IMAGE and $RELEASED_IMAGE into a cluster and runs the end-to-end suite there. Without KUBECONFIG, the cluster is
# a new kind.
set -eu
archive=$PWD/bin/image.tar

if [ -z "${KUBECONFIG:-}" ]; then
  kind() { go run sigs.k8s.io/kind@v0.30.0 "$@" --name helmward-e2e; }
  export KUBECONFIG="$PWD/bin/kind.kubeconfig"
  trap 'kind delete cluster' EXIT
  kind create cluster --wait 2m
  E2E_LOAD="kind load image-archive"
fi

for image in "$IMAGE" "$RELEASED_IMAGE"; do
  if [ -z "${E2E_LOAD:-}" ]; then
    "$CONTAINER_TOOL" push "$image"
    continue
  fi
  rm -f "$archive"
  case $CONTAINER_TOOL in
    *buildah) "$CONTAINER_TOOL" push "$image" "docker-archive:$archive:$image" ;;
    *) "$CONTAINER_TOOL" save --output "$archive" "$image" ;;
  esac
  $E2E_LOAD "$archive"
done
go test -tags e2e -count=1 -timeout=25m ./test/e2e -v -ginkgo.v

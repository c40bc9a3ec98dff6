#!/bin/sh
# The steps of `make release`, `make publish` and `make install`. Each takes the folder $OUT, which has the binaries as
# linux_ARCH/helmward, and uses the programs $HELM and $IMAGE_TOOL.
set -eu

# pack writes the image as an OCI layout, and its digest.
pack() {
  rm -rf "$OUT/image"
  set --
  for arch in $ARCHS; do set -- "$@" "$arch=$OUT/linux_$arch/helmward"; done
  $IMAGE_TOOL pack "$OUT/image" "$@" >"$OUT/digest"
}

# bundle writes the chart and install.yaml. Both name the image in $REGISTRY by its digest.
bundle() {
  pack
  rm -rf "$OUT/helmward" "$OUT"/helmward-*.tgz
  cp -R charts/helmward "$OUT/helmward"
  sed -e "s|^  repository: .*|  repository: $REGISTRY/helmward|" -e "s|^  digest: .*|  digest: $(cat "$OUT/digest")|" \
    charts/helmward/values.yaml >"$OUT/helmward/values.yaml"
  $HELM package "$OUT/helmward" --version "$RELEASE" --app-version "$RELEASE" --destination "$OUT"
  cp config/default/namespace.yaml "$OUT/install.yaml"
  $HELM template helmward "$OUT/helmward-$RELEASE.tgz" --namespace helmward-system --kube-version 1.30.0 >>"$OUT/install.yaml"
}

# push publishes what bundle has written, and signs it if $COSIGN is set.
push() {
  case $REGISTRY in
    localhost[:/]* | 127.0.0.1[:/]*) plain=--plain-http ;;
    *) plain= ;;
  esac
  $IMAGE_TOOL push "$OUT/image" "$REGISTRY/helmward:$RELEASE"
  $HELM push $plain "$OUT/helmward-$RELEASE.tgz" "oci://$REGISTRY/charts" >"$OUT/pushed" 2>&1 || { cat "$OUT/pushed" >&2; exit 1; }
  cat "$OUT/pushed"
  if [ -n "${COSIGN:-}" ]; then
    for signed in "helmward@$(cat "$OUT/digest")" "charts/helmward@$(sed -n 's/^Digest: //p' "$OUT/pushed")"; do
      # shellcheck disable=SC2086 # These are several flags.
      $COSIGN sign --yes ${COSIGN_FLAGS:-} "$REGISTRY/$signed"
    done
  fi
}

# install pushes the image as $IMAGE, and installs the chart of this clone with it. Its arguments go to Helm.
install() {
  case ${IMAGE##*/} in
    *:*) repository=${IMAGE%:*} tag=${IMAGE##*:} ;;
    *) repository=$IMAGE tag=$RELEASE ;;
  esac
  pack
  $IMAGE_TOOL push "$OUT/image" "$repository:$tag"
  $HELM upgrade --install helmward charts/helmward --namespace helmward-system --create-namespace --wait --reset-then-reuse-values \
    --set-string "image.repository=$repository,image.tag=$tag,image.digest=$(cat "$OUT/digest")" "$@"
}

"$@"

# yaml-language-server: $schema=../../schemas/helmrelease_v1.json
# A chart from an OCI registry that must be signed by one workflow on GitHub.
apiVersion: helmward.io/v1
kind: HelmRelease
metadata:
  name: signed-oci
spec:
  chart:
    repository: oci://registry.example.com/charts
    name: shop
    version: "1.x"
    verify:
      provider: cosign
      identities:
        - issuer: https://token.actions.githubusercontent.com
          subject: https://github\.com/example/shop/\.github/workflows/release\.yaml@refs/tags/.*

package migrate

import (
	"io"
	"strings"
	"testing"

	"github.com/helmward/helmward/internal/documents"
)

// FuzzConvert checks that each release in any input is either converted or reported as a failure.
func FuzzConvert(f *testing.F) {
	for _, seed := range []string{
		old(oldChart + ", timeout: '300', valuesFrom: [{secretKeyRef: {name: a}}]"),
		repository + flux(fluxChart+", upgrade: {remediation: {retries: -1}}, postRenderers: [{kustomize: {patches: []}}]"),
		fluxSource(kindOCIRepository, "ref: {semver: 1.x}, verify: {provider: cosign, matchOIDCIdentity: [{issuer: a, subject: ^b}]}") + flux(ociSpec),
		fluxSource(kindGitRepository, "ref: {branch: main}") + flux(gitSpec),
		argo("sources: [{" + argoRepository + ", helm: {valueFiles: [$v/a.yaml], parameters: [{name: 'a[0]', value: $ARGOCD_APP_NAME}]}}, " +
			"{repoURL: 'https://git.example.com/all', ref: v}], ignoreDifferences: [{kind: '*', jsonPointers: [/a]}]" + automated),
		argo("source: {repoURL: 'oci://registry.example.com/app', path: ., helm: {values: 'a: 1'}}"),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		found, err := documents.Read(strings.NewReader(input), io.Discard, "-")
		if err != nil {
			return
		}
		result := FromDocuments(found, "fallback")
		if len(result.Releases)+result.Failed < result.Count.FoundReleases {
			t.Errorf("of %d releases, %d are converted and %d have failed", result.Count.FoundReleases, len(result.Releases), result.Failed)
		}
		if err := result.Write(io.Discard, io.Discard); err != nil {
			t.Error(err)
		}
	})
}

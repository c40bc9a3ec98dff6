package inputs_test

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/sigstore/sigstore/pkg/cryptoutils"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/gates"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/source"
	"github.com/helmward/helmward/test/chartrepo"
	"github.com/helmward/helmward/test/ociregistry"
	"github.com/helmward/helmward/test/signers"
	"github.com/helmward/helmward/test/sourcetest"
	"github.com/helmward/helmward/test/testchart"
)

// tenant has the namespace shop, with the ChartSource charts and the Secret keys. All its fetches share one cache.
type tenant struct {
	*inputs.Resolver
	t       *testing.T
	objects cluster
	options source.Options
}

func newTenant(t *testing.T, url string) *tenant {
	shared := &v1.ChartSource{Spec: v1.ChartSourceSpec{URL: url, PlainHTTP: true}}
	s := &tenant{t: t, objects: cluster{"shop/charts": shared}, options: sourcetest.Roomy(t)}
	s.restart()
	return s
}

// restart keeps only the cache folder.
func (s *tenant) restart() {
	s.Resolver = newResolver(s.t, s.objects)
	s.Sources = sourcetest.Start(s.t, s.options).Sources
}

func (s *tenant) trusts(namesAndKeys ...string) {
	data := map[string]string{}
	for i := 0; i < len(namesAndKeys); i += 2 {
		data[namesAndKeys[i]] = namesAndKeys[i+1]
	}
	s.objects["shop/keys"] = secret(data)
}

func (s *tenant) locate(chart string) (inputs.Chart, *inputs.Problem) {
	return s.Locate(s.t.Context(), release(s.t, "chart: {sourceRef: {name: charts}, "+chart+"}"))
}

func (s *tenant) fetch(chart string) (source.Resolved, *inputs.Problem) {
	located, problem := s.locate(chart)
	if problem != nil {
		return source.Resolved{}, problem
	}
	return s.Fetch(s.t.Context(), located, sourcetest.Anew)
}

func (s *tenant) accepts(chart, signer string) source.Resolved {
	s.t.Helper()
	resolved, problem := s.fetch(chart)
	if problem != nil {
		s.t.Fatalf("%s: %v", chart, problem.Field)
	}
	if got := resolved.Signatures.SignedBy; !strings.Contains(got, signer) {
		s.t.Errorf("%s: signed by %q, want %q", chart, got, signer)
	}
	return resolved
}

func (s *tenant) refuses(chart string, parts ...string) {
	s.t.Helper()
	resolved, problem := s.fetch(chart)
	for _, part := range parts {
		fault{v1.ReasonVerificationFailed, "spec.chart.verify", part}.check(s.t, problem)
	}
	if resolved.Chart != nil {
		s.t.Errorf("%s: the chart is handed out all the same", chart)
	}
}

// web returns the fields of a chart that must be signed by the Secret's keys.
func web(provider, version string) string {
	return fmt.Sprintf("name: web, version: %q, verify: {provider: %s, secretRef: {name: keys}}", version, provider)
}

func tampered(version string) []byte {
	return testchart.New("web", version).With("values.yaml", "tampered: true").Archive()
}

func TestCosignWithKeys(t *testing.T) {
	t.Parallel()
	ours, theirs := signers.NewCosign(t), signers.NewCosign(t)
	for name, format := range map[string]signers.Format{"old": signers.OldFormat, "new": signers.NewFormat} {
		t.Run(name, func(t *testing.T) {
			registry := sourcetest.ServeOCI(t, nil, "1.0.0", "1.1.0")
			holder := func(name, tag string) string {
				old, referrers := registry.SignatureTags(name, tag)
				return map[signers.Format]string{signers.OldFormat: old, signers.NewFormat: referrers}[format]
			}
			s := newTenant(t, registry.URL)
			s.trusts("ci.pub", ours.Public, "cosign.key", password)
			s.refuses(web("cosign", "1.0.0"), "web 1.0.0", registry.Digest("web", "1.0.0"), "a key in ci.pub", "found none")
			theirs.Sign(registry, "web", "1.0.0", format)
			s.refuses(web("cosign", "1.0.0"), "found a signature by another key")
			ours.Sign(registry, "web", "1.0.0", format)
			s.accepts(web("cosign", "1.0.0"), "in ci.pub")
			s.refuses(web("cosign", "1.x"), "web 1.1.0", "found none")

			downloads := registry.Requests("blobs")
			s.accepts(web("cosign", "1.0.0"), "in ci.pub")
			if registry.Requests("blobs") != downloads {
				t.Error("a poll has downloaded the signatures again")
			}

			signatures := registry.Manifest("web", holder("web", "1.0.0"))
			registry.Tag("web", holder("web", "1.1.0"), signatures)
			s.refuses(web("cosign", "1.1.0"), "a signature for another manifest, "+registry.Digest("web", "1.0.0"))

			registry.Tag("web", "1.2.0", registry.Manifest("web", "1.0.0"))
			s.refuses(web("cosign", "1.x"), "looked for a signature of web 1.2.0; found one of web 1.0.0")
			registry.Tag("shop", "1.0.0", registry.Manifest("web", "1.0.0"))
			ours.Sign(registry, "shop", "1.0.0", format)
			s.refuses(strings.Replace(web("cosign", "1.0.0"), "web", "shop", 1), "of shop 1.0.0; found one of web 1.0.0")
			s.accepts("name: shop, ref: '"+registry.Digest("web", "1.0.0")+"', verify: {provider: cosign, secretRef: {name: keys}}", "ci.pub")

			registry.Withdraw("web", holder("web", "1.0.0"))
			s.refuses(web("cosign", "1.0.0"), "found none")
			registry.Tag("web", holder("web", "1.0.0"), signatures)
			s.accepts(web("cosign", "1.0.0"), "in ci.pub")
			registry.Push(tampered("1.0.0"))
			s.refuses(web("cosign", "1.0.0"), "found none")
		})
	}
}

func TestCosignInOtherRegistries(t *testing.T) {
	t.Parallel()
	key := signers.NewCosign(t)
	registry := ociregistry.StartWithReferrers(nil)
	t.Cleanup(registry.Close)
	registry.Push(sourcetest.Packed("1.0.0"))
	s := newTenant(t, registry.URL)
	s.trusts("ci.pub", "\ufeff# Our key\r\n"+strings.ReplaceAll(key.Public, "\n", "\r\n"))
	key.Attest(registry, "web", "1.0.0")
	s.refuses(web("cosign", "1.0.0"), "no signature")
	key.Sign(registry, "web", "1.0.0", signers.NewFormat)
	s.accepts(web("cosign", "1.0.0"), "ci.pub")

	// An index counts as signed if it is itself, or if its chart is.
	registry.PushAs("web", "inner", sourcetest.Packed("2.0.0"))
	registry.TagIndex("web", "2.0.0", "inner")
	s.refuses(web("cosign", "2.0.0"), "found none")
	key.Sign(registry, "web", "2.0.0", signers.OldFormat)
	s.accepts(web("cosign", "2.0.0"), "ci.pub")

	registry.Intercept(sourcetest.Only("/referrers/", chartrepo.Status(http.StatusMethodNotAllowed)))
	s.accepts(web("cosign", "2.0.0"), "ci.pub")

	index := sourcetest.Serve(t, nil)
	index.Intercept(sourcetest.WithIndex(sourcetest.Listing(registry.URL+"/web:1.0.0", "")))
	registry.Intercept(nil)
	listed := newTenant(t, index.URL)
	listed.trusts("ci.pub", key.Public)
	listed.accepts(web("cosign", "1.0.0"), "ci.pub")
}

func TestCosignWithOtherTypesOfKey(t *testing.T) {
	t.Parallel()
	_, edwards, _ := ed25519.GenerateKey(nil)
	withRSA, _ := rsa.GenerateKey(rand.Reader, 2048)
	withP384, _ := ecdsa.GenerateKey(elliptic.P384(), rand.Reader)
	for name, private := range map[string]any{"Ed25519": edwards, "RSA": withRSA, "P-384": withP384} {
		t.Run(name, func(t *testing.T) {
			encoded, _ := cryptoutils.MarshalPrivateKeyToPEM(private)
			key, registry := signers.ImportCosign(t, encoded), sourcetest.ServeOCI(t, nil, "1.0.0", "2.0.0")
			key.Sign(registry, "web", "1.0.0", signers.OldFormat)
			key.Sign(registry, "web", "2.0.0", signers.NewFormat)
			s := newTenant(t, registry.URL)
			s.trusts("ci.pub", key.Public)
			s.accepts(web("cosign", "1.0.0"), "ci.pub")
			s.accepts(web("cosign", "2.0.0"), "ci.pub")
		})
	}
}

func keyless(version, issuer, subject string) string {
	return fmt.Sprintf("name: web, version: %s, verify: {provider: cosign, secretRef: {name: keys}, identities: [{issuer: %q, subject: %q}]}",
		version, issuer, subject)
}

func TestCosignWithoutKeys(t *testing.T) {
	t.Parallel()
	const issuer, subject = "https://login.example.com", "ci@example.com"
	sigstore, other := signers.StartSigstore(t), signers.StartSigstore(t)
	signer, registry := sigstore.Login(subject, issuer), sourcetest.ServeOCI(t, nil, "1.0.0", "2.0.0")
	signer.Sign(registry, "web", "1.0.0", signers.OldFormat)
	signer.Sign(registry, "web", "2.0.0", signers.NewFormat)
	for _, version := range []string{"1.0.0", "2.0.0"} {
		s := newTenant(t, registry.URL)
		s.trusts("trusted_root.json", sigstore.TrustedRoot)
		s.accepts(keyless(version, issuer, subject), subject+" of the issuer "+issuer)
		s.accepts(keyless(version, issuer, `.*@example\.com`), subject)
		found := "found a signature by " + subject + " of the issuer " + issuer
		s.refuses(keyless(version, issuer, "other@example.com"), "by other@example.com", found)
		s.refuses(keyless(version, "https://other.example.com", subject), found)
		s.refuses(keyless(version, issuer, `i@example\.com`), found)
		s.refuses(keyless(version, issuer, "c.@example.com"), found)
		s.trusts("trusted_root.json", other.TrustedRoot)
		s.refuses(keyless(version, issuer, subject), "the trusted root does not confirm")
	}

	t.Run("with a root from a TUF repository", func(t *testing.T) {
		mirror, anchor := signers.ServeTUF(t, sigstore.TrustedRoot)
		chart := strings.Replace(keyless("2.0.0", issuer, subject), "secretRef: {name: keys}, ", "", 1)
		s := newTenant(t, registry.URL)
		s.options.SigstoreMirror = mirror.URL
		s.restart()
		_, problem := s.fetch(chart)
		fault{v1.ReasonSourceUnreachable, "spec.chart.verify", "trusted root, which cannot be had from " + mirror.URL}.check(t, problem)
		s.options.SigstoreRoot = anchor
		s.restart()
		s.accepts(chart, subject)
		mirror.Close()
		s.restart()
		s.accepts(chart, subject)
	})
}

func TestProvenance(t *testing.T) {
	t.Parallel()
	ours, theirs := signers.NewPGP(t, "charts@example.com", "rsa2048"), signers.NewPGP(t, "other@example.com", "rsa2048")
	first, second := ours.Package(testchart.New("web", "1.0.0")), ours.Package(testchart.New("web", "1.1.0+up2"))
	foreign := theirs.Package(testchart.New("web", "2.0.0"))
	signer := "PGP key " + ours.Fingerprint + " of charts@example.com"

	t.Run("in a registry", func(t *testing.T) {
		registry := sourcetest.ServeOCI(t, nil, "1.0.0")
		s := newTenant(t, registry.URL)
		s.trusts("pubring.gpg", ours.Binary)
		s.refuses(web("helm", "1.0.0"), "in the manifest", "found none")
		second.Push(registry)
		foreign.Push(registry)
		s.accepts(web("helm", "1.x"), signer)
		s.refuses(web("helm", "2.0.0"), "signed by another key, PGP "+theirs.Fingerprint)
		s.refuses(web("git", "1.x"), "a registry has no signatures of the provider git")
	})

	repo := sourcetest.Serve(t, nil)
	repo.Publish(first.Archive, second.Archive, foreign.Archive)
	s := newTenant(t, repo.URL)
	s.trusts("all.asc", strings.ReplaceAll(ours.Armored, "\n", "\r\n"))
	s.refuses(web("helm", "1.0.0"), repo.URL+"/web-1.0.0.tgz.prov, which answered 404", "found none")
	repo.SetProvenance("web", "1.0.0", bytes.ReplaceAll(first.Provenance, []byte("\n"), []byte("\r\n")))
	s.accepts(web("helm", "1.0.0"), signer)
	repo.SetProvenance("web", "1.1.0+up2", first.Provenance)
	s.refuses(web("helm", "1.x"), "provenance for another archive, web-1.0.0.tgz")
	repo.SetProvenance("web", "1.1.0+up2", bytes.Replace(second.Provenance, []byte("name: web"), []byte("name: bew"), 1))
	s.refuses(web("helm", "1.x"), "is not valid for it")
	repo.SetProvenance("web", "1.1.0+up2", []byte("<html>"))
	s.refuses(web("helm", "1.x"), "a file that is no provenance")
	repo.SetProvenance("web", "1.1.0+up2", second.Provenance)
	s.accepts(web("helm", "1.x"), signer)

	repo.PublishAs("web", "1.2.0", first.Archive)
	repo.SetProvenance("web", "1.2.0", first.Provenance)
	s.refuses(web("helm", "1.x"), "looked for a signature of web 1.2.0; found one of web 1.0.0")
	repo.SetProvenance("web", "2.0.0", foreign.Provenance)
	s.refuses(web("helm", "2.0.0"), "signed by another key")
	s.trusts("all.asc", ours.Armored+theirs.Armored)
	s.accepts(web("helm", "2.0.0"), "other@example.com")
	s.trusts("all.asc", theirs.Revoked())
	s.refuses(web("helm", "2.0.0"), "which is revoked")

	s.trusts("all.asc", ours.Armored)
	repo.Publish(tampered("1.0.0"))
	s.refuses(web("helm", "1.0.0"), "provenance for another archive")
	s.trusts("oops.gpg", ours.Private())
	s.refuses(web("helm", "1.0.0"), "oops.gpg holds a private key")
}

func TestNoCacheGetsRoundASignature(t *testing.T) {
	t.Parallel()
	ours, theirs := signers.NewCosign(t), signers.NewCosign(t)
	registry := sourcetest.ServeOCI(t, nil, "1.0.0", "2.0.0", "3.0.0")
	ours.Sign(registry, "web", "1.0.0", signers.OldFormat)
	s := newTenant(t, registry.URL)
	s.trusts("ci.pub", ours.Public)
	remembers := func(version string) bool {
		located, _ := s.locate(web("cosign", version))
		digest := s.Sources.Remembered(t.Context(), located.Request, version).Digest
		withdrawn := inputs.Earlier{Option: gates.Option{Digest: digest, Revision: version}, Version: version}
		kept, _ := s.FetchEarlier(t.Context(), located, withdrawn, sourcetest.Cached)
		return kept.Chart != nil
	}
	for _, version := range []string{"1.0.0", "2.0.0", "3.0.0"} {
		s.accepts("name: web, version: "+version, "")
	}
	if remembers("1.0.0") {
		t.Error("a chart that was fetched without verify is remembered for a release with it")
	}
	s.accepts(web("cosign", "1.0.0"), "ci.pub")
	s.refuses(web("cosign", "2.0.0"), "found none")

	registry.Intercept(chartrepo.Status(http.StatusBadGateway))
	s.restart()
	if s.accepts(web("cosign", "1.0.0"), "ci.pub").Outage == nil {
		t.Error("the outage is not reported")
	}
	s.refuses(web("cosign", "2.0.0"), "found none; that is from an earlier answer")
	_, problem := s.fetch(web("cosign", "3.0.0"))
	fault{v1.ReasonSourceUnreachable, "spec.chart.verify", "web 3.0.0 cannot be verified yet"}.check(t, problem)
	if !remembers("1.0.0") || remembers("2.0.0") || remembers("3.0.0") {
		t.Error("only 1.0.0 should be remembered")
	}
	s.trusts("ci.pub", theirs.Public+ours.Public)
	if !remembers("1.0.0") {
		t.Error("adding a key has lost 1.0.0")
	}
	s.trusts("ci.pub", theirs.Public)
	s.refuses(web("cosign", "1.0.0"), "another key")
	if remembers("1.0.0") {
		t.Error("1.0.0 is remembered for another key")
	}

	s.trusts("ci.pub", ours.Public)
	if !remembers("1.0.0") {
		t.Error("a check with another key has lost 1.0.0 for this one")
	}
	registry.Intercept(nil)
	old, _ := registry.SignatureTags("web", "1.0.0")
	registry.Withdraw("web", old)
	s.refuses(web("cosign", "1.0.0"), "found none")
	if remembers("1.0.0") {
		t.Error("1.0.0 is remembered after its signature was removed")
	}
}

func TestAMissingSignatureIsLookedForAgainSoon(t *testing.T) {
	t.Parallel()
	s := newTenant(t, sourcetest.ServeOCI(t, nil, "1.0.0").URL)
	s.trusts("ci.pub", signers.NewCosign(t).Public)
	located, _ := s.locate(web("cosign", "1.0.0"))
	resolved, problem := s.Fetch(t.Context(), located, sourcetest.Cached)
	if problem == nil || resolved.At.IsZero() || time.Until(resolved.At) > time.Minute {
		t.Errorf("got %v until %s, want a refusal that expires long before the interval", problem, resolved.At)
	}
}

func TestKeysThatCannotBeUsed(t *testing.T) {
	t.Parallel()
	s, cosign := newTenant(t, "oci://registry.invalid/charts"), signers.NewCosign(t).Public
	for _, c := range []struct{ provider, name, content, want string }{
		{"cosign", "a.pub", "", "a.pub is empty"},
		{"cosign", "a.pub", password, "its line 1 is no SSH public key"},
		{"cosign", "a.pub", "-----BEGIN PUBLIC KEY-----\n" + password + "\n-----END PUBLIC KEY-----", "a.pub is no public key in PEM"},
		{"cosign", "a.pub", "-----BEGIN ENCRYPTED SIGSTORE PRIVATE KEY-----\n" + password, "holds a private key"},
		{"cosign", "trusted_root.json", `{"` + password + `": 1}`, "is no trusted root"},
		{"helm", "a.asc", "-----BEGIN PGP PUBLIC KEY BLOCK-----\n" + password, "a.asc has a key without its END line"},
		{"helm", "a.pub", cosign, "there is no key for the provider helm"},
		{"git", "a.sshpub", `ada valid-before="20200101" ` + signers.NewSSH(t, "ed25519").Public, "without options"},
	} {
		s.trusts(c.name, c.content)
		s.refuses(web(c.provider, "1.0.0"), c.want)
	}
	s.trusts("a.pub", cosign)
	s.refuses(keyless("1.0.0", "a", "x)|(.*"), "identities[0].subject is no regular expression")
	s.trusts("key.pem", cosign)
	_, problem := s.fetch(web("cosign", "1.0.0"))
	fault{v1.ReasonVerificationFailed, "spec.chart.verify.secretRef.name", "no key whose name ends in .pub"}.check(t, problem)
}

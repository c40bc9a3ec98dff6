package inputs_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/policy"
	"github.com/helmward/helmward/test/chartrepo"
	"github.com/helmward/helmward/test/gitserver"
	"github.com/helmward/helmward/test/signers"
	"github.com/helmward/helmward/test/sourcetest"
	"github.com/helmward/helmward/test/testchart"
)

func serveGit(t *testing.T) *gitserver.Server {
	server := gitserver.Start(t.TempDir(), nil)
	t.Cleanup(server.Close)
	return server
}

// signedAt returns the fields of a chart at the root of a repository, which must be signed by the Secret's keys.
func signedAt(where string) string {
	return "path: ., " + where + ", verify: {provider: git, secretRef: {name: keys}}"
}

func TestSignedCommitsAndTags(t *testing.T) {
	t.Parallel()
	withPGP, otherPGP := signers.NewPGP(t, "git@example.com", "ed25519"), signers.NewPGP(t, "other@example.com", "ed25519")
	withSSH, otherSSH := signers.NewSSH(t, "ed25519"), signers.NewSSH(t, "rsa")
	for name, c := range map[string]struct {
		ours, theirs                  gitserver.Key
		file, public, signer, foreign string
	}{
		"PGP": {withPGP, otherPGP, "team.asc", withPGP.Armored, withPGP.Fingerprint + " of git@example.com", otherPGP.Fingerprint},
		"SSH": {withSSH, otherSSH, "team.sshpub", "# The team\r\nada@example.com " + withSSH.Public, withSSH.Fingerprint, otherSSH.Fingerprint},
	} {
		t.Run(name, func(t *testing.T) {
			server := serveGit(t)
			s := newTenant(t, server.URL)
			s.trusts(c.file, c.public)
			unsigned := server.Commit(testchart.New("web", "1.0.0"))
			s.refuses(signedAt("ref: main"), "at the commit "+unsigned[:7], "a key in "+c.file, "found a commit with no signature")

			// The commit is in the cache by now, so the tag has to be fetched by itself.
			server.TagSigned(c.ours, "v1.0.0")
			for _, where := range []string{"ref: v1.0.0", "version: 1.x", "ref: '" + unsigned + "'"} {
				s.accepts(signedAt(where), c.signer)
			}
			s.refuses(signedAt("ref: main"), "a commit with no signature")
			server.Git("tag", "v1.1.0", "v1.0.0")
			s.refuses(signedAt("version: 1.x"), "the tag v1.1.0 signed under another name, v1.0.0")
			server.Git("tag", "--force", "v1.1.0", unsigned)
			s.refuses(signedAt("version: 1.x"), "a commit with no signature")
			server.TagSigned(c.theirs, "v1.1.0")
			s.refuses(signedAt("version: 1.x"), "the tag v1.1.0 signed by another key", c.foreign)
			server.Git("tag", "--force", "--annotate", "--message=Release", "v1.0.0")
			s.refuses(signedAt("ref: v1.0.0"), "the tag v1.0.0 with no signature")

			signed := server.CommitSigned(c.ours, testchart.New("web", "2.0.0"))
			s.accepts(signedAt("ref: main"), c.signer)
			server.Commit(map[string]string{"values.yaml": "tampered: true"})
			forged := strings.Replace(server.Git("cat-file", "commit", signed)+"\n",
				server.Git("rev-parse", signed+"^{tree}"), server.Git("rev-parse", "HEAD^{tree}"), 1)
			path := filepath.Join(t.TempDir(), "commit")
			if err := os.WriteFile(path, []byte(forged), 0o600); err != nil {
				t.Fatal(err)
			}
			server.Git("reset", "--hard", server.Git("hash-object", "-t", "commit", "-w", path))
			s.refuses(signedAt("ref: main"), "is not valid for it")
			server.CommitSigned(c.theirs, nil)
			s.refuses(signedAt("ref: main"), "a commit signed by another key", c.foreign)

			// While a new commit cannot be fetched, the previous one is not taken in its place.
			server.CommitSigned(c.ours, nil)
			s.accepts(signedAt("ref: main"), c.signer)
			server.Commit(nil)
			server.Intercept(sourcetest.Only("git-upload-pack", chartrepo.Status(http.StatusBadGateway)))
			_, problem := s.fetch(signedAt("ref: main"))
			fault{v1.ReasonSourceUnreachable, "spec.chart.verify", "502"}.check(t, problem)
		})
	}
}

func requiring(action v1.PolicyAction, rules ...v1.SignatureRule) *policy.Gate {
	object := &v1.HelmReleasePolicy{Spec: v1.HelmReleasePolicySpec{Action: action, RequireSignatures: rules}}
	object.Name = "signed"
	return &policy.Gate{Set: policy.Set{policy.Compile(object)}}
}

func TestTheDependenciesOfASignedCommit(t *testing.T) {
	t.Parallel()
	committer, publisher := signers.NewSSH(t, "ed25519"), signers.NewCosign(t)
	server, registry := serveGit(t), sourcetest.ServeOCI(t, nil, "1.0.0")
	server.CommitSigned(committer, testchart.New("shop", "1.0.0").With("Chart.yaml",
		fmt.Sprintf("apiVersion: v2\nname: shop\nversion: 1.0.0\ndependencies: [{name: web, version: 1.x, repository: %q}]", registry.URL)))
	s, parts := newTenant(t, server.URL), &v1.ChartSource{Spec: v1.ChartSourceSpec{URL: registry.URL, PlainHTTP: true}}
	s.objects["shop/parts"] = parts
	s.trusts("id_ed25519.pub", committer.Public, "cosign.pub", publisher.Public)
	s.refuses(signedAt("ref: main"), "dependency web", "is not covered by the signature of the commit")

	parts.Spec.Verify = &v1.Verify{Provider: v1.SignatureCosign, SecretRef: &v1.LocalReference{Name: "keys"}}
	for _, chart := range []string{signedAt("ref: main"), "path: ."} {
		_, problem := s.fetch(chart)
		fault{v1.ReasonVerificationFailed, "spec.chart.path", "dependency web (" + registry.URL + ") is not verified"}.check(t, problem)
	}
	publisher.Sign(registry, "web", "1.0.0", signers.NewFormat)
	s.accepts(signedAt("ref: main"), committer.Fingerprint)

	// The tenant's own key for the dependency does not satisfy a policy.
	ofCommits := v1.SignatureRule{Provider: v1.SignatureGit, Keys: []string{committer.Public}}
	plain := s.Resolver
	s.Resolver = plain.Permitting(requiring(v1.PolicyDeny, ofCommits))
	_, problem := s.fetch("path: .")
	fault{v1.ReasonPolicyViolated, "spec.chart", "policy signed, requireSignatures: dependency web"}.check(t, problem)
	s.Resolver = plain.Permitting(requiring(v1.PolicyDeny, ofCommits, v1.SignatureRule{Provider: v1.SignatureCosign, Keys: []string{publisher.Public}}))
	s.accepts("path: .", committer.Fingerprint+" in keys[0]")
}

func TestWhichRulesOfAPolicyApply(t *testing.T) {
	t.Parallel()
	registry, repo := sourcetest.ServeOCI(t, nil, "1.0.0"), sourcetest.Serve(t, nil, "1.0.0")
	keys := []string{signers.NewCosign(t).Public}
	for name, c := range map[string]struct {
		url     string
		sources []string
		action  v1.PolicyAction
		breach  string
	}{
		"all sources":                   {registry.URL, nil, v1.PolicyDeny, "found none"},
		"this chart":                    {registry.URL, []string{registry.URL + "/web"}, v1.PolicyDeny, "found none"},
		"another chart":                 {registry.URL, []string{registry.URL + "/shop"}, v1.PolicyDeny, ""},
		"a warning":                     {registry.URL, nil, v1.PolicyWarn, "found none"},
		"a source without such a thing": {repo.URL, nil, v1.PolicyDeny, "a Helm repository has no signatures of the provider cosign"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newTenant(t, c.url)
			s.Resolver = s.Permitting(requiring(c.action, v1.SignatureRule{Sources: c.sources, Provider: v1.SignatureCosign, Keys: keys}))
			resolved, problem := s.fetch("name: web")
			breaches := policy.Unsigned(resolved.Signatures.Breaches).Error()
			if !strings.Contains(breaches, c.breach) || (breaches == "") != (c.breach == "") {
				t.Errorf("got the breaches %q, want %q", breaches, c.breach)
			}
			if isDenied := c.breach != "" && c.action == v1.PolicyDeny; isDenied != (problem != nil) || isDenied != (resolved.Chart == nil) {
				t.Errorf("got %v and %v", problem, resolved.Chart)
			}
		})
	}
}

func TestValuesFromAnotherRepository(t *testing.T) {
	t.Parallel()
	server, key := serveGit(t), signers.NewSSH(t, "ed25519")
	first := server.Commit(map[string]string{"prod/values.yaml": "\ufeffport: 80\r\n", "big.yaml": strings.Repeat("#", 2<<10)})
	server.Commit(map[string]string{"prod/values.yaml": "port: 81"})
	s := newTenant(t, server.URL)
	s.objects["shop/helm"] = &v1.ChartSource{Spec: v1.ChartSourceSpec{URL: "https://charts.invalid"}}
	compose := func(fields string) (inputs.Values, *inputs.Problem) {
		values, problems := s.Values(t.Context(), release(t, "valuesFrom: [{sourceFileRef: {"+fields+"}}]"), inputs.Supplies{})
		if len(problems) > 0 {
			return values, &problems[0]
		}
		return values, nil
	}
	gives := func(fields, want string) inputs.Values {
		t.Helper()
		values, problem := compose("sourceRef: {name: charts}, " + fields)
		if got := fmt.Sprint(values.Map); problem != nil || got != want {
			t.Errorf("%s: got %s and %v, want %s", fields, got, problem, want)
		}
		return values
	}
	gives("path: prod/values.yaml", "map[port:81]")
	gives("path: /prod/values.yaml, ref: '"+first+"'", "map[port:80]")
	gives("path: prod/absent.yaml, optional: true", "map[]")
	const at = "spec.valuesFrom[0].sourceFileRef."
	for fields, want := range map[string]fault{
		"sourceRef: {name: charts}, path: prd/values.yaml":              {v1.ReasonSourceNotFound, at + "path", "nearest are prod"},
		"sourceRef: {name: charts}, path: prod":                         {v1.ReasonSourceNotFound, at + "path", "only a folder"},
		"sourceRef: {name: charts}, path: ../values.yaml":               {v1.ReasonInvalidSpec, at + "path", "leaves the repository"},
		"sourceRef: {name: charts}, path: big.yaml":                     {v1.ReasonInvalidValues, at + "path", "--max-values-size"},
		"sourceRef: {name: charts}, path: a, ref: mian, optional: true": {v1.ReasonSourceNotFound, at + "ref", "nearest are main"},
		"sourceRef: {name: absent}, path: a, optional: true":            {v1.ReasonReferenceNotFound, at + "sourceRef.name", "no such ChartSource"},
		"sourceRef: {name: helm}, path: a":                              {v1.ReasonInvalidSpec, at + "sourceRef.name", "not of the type git"},
	} {
		_, problem := compose(fields)
		want.check(t, problem)
	}

	server.Intercept(chartrepo.Status(http.StatusBadGateway))
	if gives("path: prod/values.yaml", "map[port:81]").Stale != nil {
		t.Error("an answer that this process has had itself is called stale")
	}
	s.restart()
	fault{v1.ReasonSourceUnreachable, at + "sourceRef.name", "502"}.check(t, gives("path: prod/values.yaml", "map[port:81]").Stale)
	server.Intercept(nil)

	s.Resolver = s.Permitting(requiring(v1.PolicyDeny, v1.SignatureRule{Provider: v1.SignatureGit, Keys: []string{key.Public}}))
	_, problem := compose("sourceRef: {name: charts}, path: prod/absent.yaml, optional: true")
	fault{v1.ReasonPolicyViolated, at + "sourceRef.name", "a commit with no signature"}.check(t, problem)
	server.CommitSigned(key, map[string]string{"prod/values.yaml": "port: 82"})
	gives("path: prod/values.yaml", "map[port:82]")
}

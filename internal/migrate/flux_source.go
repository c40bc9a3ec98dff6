package migrate

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/helmward/helmward/api/v1"
)

// chartSource converts a source, once. Which chart, tag or branch to take from it is for each release to say.
func (c *conversion) chartSource(o *object) *v1.ChartSource {
	if done := c.sources[o]; done != nil {
		return done
	}
	spec := o.root().at("spec")
	shared := &v1.ChartSource{
		TypeMeta: metav1.TypeMeta{APIVersion: v1.GroupVersion.String(), Kind: "ChartSource"}, ObjectMeta: o.metadata(),
		Spec: v1.ChartSourceSpec{
			URL: address(spec.at("url")), Type: v1.SourceTypeHelm, SecretRef: c.credentials(spec), Interval: spec.at("interval").duration(),
			PassCredentials: spec.at("passCredentials").flag(),
		},
	}
	c.sources[o] = shared
	switch {
	case o.kind == kindGitRepository:
		shared.Spec.Type = v1.SourceTypeGit
	case o.kind == kindOCIRepository:
		shared.Spec.Type = v1.SourceTypeOCI
		whole := strings.TrimRight(shared.Spec.URL, "/")
		if shared.Spec.URL = whole[:max(0, strings.LastIndex(whole, "/"))]; whole != "" && !overHTTP.MatchString(shared.Spec.URL) {
			spec.at("url").fail("it must end in the name of a chart")
		}
		takeIf(spec.at("layerSelector", "mediaType"), "application/vnd.cncf.helm.chart.content.v1.tar+gzip")
		takeIf(spec.at("layerSelector", "operation"), "copy")
	case spec.at("type").text() == "oci":
		shared.Spec.Type = v1.SourceTypeOCI
	}
	if shared.Spec.Type == v1.SourceTypeOCI {
		shared.Spec.PlainHTTP = spec.at("insecure").flag()
	}
	if o.kind != kindHelmRepository && c.hasNamesake(o) {
		shared.Name += "-" + string(shared.Spec.Type)
		o.root().at("metadata", "name").note("becomes %s, as a source of another kind has the same name", shared.Name)
	}
	shared.Spec.Identity = identity(spec, shared.Spec.Type)
	// The API server fills this in, and it is not worth a line for every source.
	takeIf(spec.at("timeout"), "60s")
	if suspend := spec.at("suspend"); suspend.flag() {
		suspend.drop("the source is polled; suspend its releases instead")
	}
	if o.kind == kindGitRepository {
		shared.Spec.Verify = gitVerify(spec.at("verify"))
	} else {
		shared.Spec.Verify = cosignVerify(spec.at("verify"))
	}
	spec.at("proxySecretRef").drop("set HTTPS_PROXY for the webhook and the reconciler")
	return shared
}

// identity returns nil for a source that logs in by its Secret, as one with a GitHub App does.
func identity(spec node, kind v1.SourceType) *v1.CloudIdentity {
	provider, account := spec.at("provider"), spec.at("serviceAccountName")
	switch cloud := v1.CloudProvider(provider.text()); {
	case cloud == "" || cloud == "generic" || cloud == "github":
		account.drop("name its image pull Secret in spec.secretRef")
		return nil
	case kind != v1.SourceTypeOCI || !slices.Contains([]v1.CloudProvider{v1.CloudAWS, v1.CloudGCP, v1.CloudAzure}, cloud):
		provider.drop("a cloud identity is only for a registry; name a Secret with a login in spec.secretRef")
		return nil
	case spec.at("secretRef").present():
		return nil // Flux prefers the Secret.
	default:
		if account.text() == "" {
			provider.note("Flux logged in as itself; name a service account in spec.identity, or give Helmward that identity and --allow-own-identity")
		}
		return &v1.CloudIdentity{Provider: cloud, ServiceAccountName: account.text()}
	}
}

func (c *conversion) hasNamesake(o *object) bool {
	return slices.ContainsFunc([]string{kindHelmRepository, kindOCIRepository}, func(kind string) bool {
		// A source that was fetched only to be compared is not converted.
		wanted := reference{kind, o.namespace, o.name}
		return kind != o.kind && (c.known[wanted] != nil || c.fetch(wanted) != nil)
	})
}

// allow opens a source to the namespace of a release. Flux's are open to all.
func allow(o *object, shared *v1.ChartSource, namespace string) {
	if shared.Spec.AllowedNamespaces == nil {
		shared.Spec.AllowedNamespaces = &metav1.LabelSelector{
			MatchExpressions: []metav1.LabelSelectorRequirement{{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpIn}},
		}
		o.root().note("spec.allowedNamespaces lists the namespaces of the releases converted now; add those of any others")
	}
	names := &shared.Spec.AllowedNamespaces.MatchExpressions[0].Values
	*names = slices.Compact(slices.Sorted(slices.Values(append(*names, namespace))))
}

// credentials picks the one Secret that a ChartSource has, where Flux has one for the login and one for TLS.
func (c *conversion) credentials(spec node) *v1.LocalReference {
	ref, certificates := spec.at("secretRef"), spec.at("certSecretRef")
	switch {
	case !ref.present():
		ref = certificates
	case certificates.at("name").value == ref.at("name").value:
		certificates.take()
	default:
		certificates.drop("a ChartSource has one Secret; copy ca.crt, tls.crt and tls.key into the one of spec.secretRef")
	}
	chosen := read[*v1.LocalReference](ref)
	if chosen != nil {
		c.checkKeys(ref, reference{kindSecret, spec.owner.namespace, chosen.Name})
	}
	return chosen
}

var (
	usedKeys = []string{
		"username", "password", "bearerToken", "ca.crt", "tls.crt", "tls.key", "identity", "identity.pub", "known_hosts", ".dockerconfigjson",
		"githubAppID", "githubAppPrivateKey", "githubAppInstallationID", "githubAppInstallationOwner", "githubAppBaseURL",
	}
	renamedKeys = map[string]string{"caFile": "ca.crt", "certFile": "tls.crt", "keyFile": "tls.key"}
)

// checkKeys looks only at the names of a Secret's keys.
func (c *conversion) checkKeys(ref node, name reference) {
	secret := c.find(name)
	if secret == nil {
		ref.note("%s was not seen; caFile, certFile and keyFile in it must be copied to ca.crt, tls.crt and tls.key", name)
		return
	}
	keys := slices.AppendSeq(slices.Collect(maps.Keys(secret.root().at("data").fields())), maps.Keys(secret.root().at("stringData").fields()))
	slices.Sort(keys)
	for _, key := range keys {
		switch successor, renamed := renamedKeys[key]; {
		case renamed && !slices.Contains(keys, successor):
			ref.note("key %s of %s is not carried; copy it to %s", key, name, successor)
		case !renamed && !slices.Contains(usedKeys, key):
			ref.note("key %s of %s is not used; if it is the login, add username and password, or bearerToken", key, name)
		}
	}
}

package migrate

import (
	"strings"

	v1 "github.com/helmward/helmward/api/v1"
)

// cosignVerify converts the verify of a chart or of an OCIRepository.
func cosignVerify(n node) *v1.Verify {
	if !n.present() {
		return nil
	}
	if provider := n.at("provider").value; provider != nil && provider != "cosign" {
		n.drop("only cosign's signatures can be verified in a registry, so this chart is no longer verified; spec.chart.ref can pin its digest")
		return nil
	}
	n.at("provider").take()
	verify := &v1.Verify{Provider: v1.SignatureCosign, SecretRef: read[*v1.LocalReference](n.at("secretRef"))}
	if verify.SecretRef != nil {
		return verify // With keys, Flux looks at no identity.
	}
	verify.SecretRef = read[*v1.LocalReference](n.at("trustedRootSecretRef"))
	for _, match := range n.at("matchOIDCIdentity").items() {
		issuer, subject := match.at("issuer").text(), match.at("subject").text()
		// An issuer that is written as plain text is meant whole.
		if issuer == "" || strings.ContainsAny(issuer, `\*?()[]{}^$|`) {
			issuer = matchingWhole(issuer)
		}
		verify.Identities = append(verify.Identities, v1.SignerIdentity{Issuer: issuer, Subject: matchingWhole(subject)})
	}
	if len(verify.Identities) == 0 {
		verify.Identities = []v1.SignerIdentity{{Issuer: ".*", Subject: ".*"}}
		n.note("it names no signer, so anyone's signature passes, as it did in Flux; narrow verify.identities")
	}
	return verify
}

// matchingWhole turns an expression that may match a part, as Flux's do, into one that must match the whole value.
func matchingWhole(expression string) string {
	if strings.Contains(expression, "|") {
		return ".*(?:" + expression + ").*"
	}
	if !strings.HasPrefix(expression, "^") && !strings.HasPrefix(expression, ".*") {
		expression = ".*" + expression
	}
	if !strings.HasSuffix(expression, "$") && !strings.HasSuffix(expression, ".*") {
		expression += ".*"
	}
	return expression
}

// gitVerify converts that of a GitRepository.
func gitVerify(n node) *v1.Verify {
	if !n.present() {
		return nil
	}
	if mode := n.at("mode"); mode.text() == "TagAndHEAD" {
		mode.note("a signature of either the tag or its commit is now enough")
	}
	return &v1.Verify{Provider: v1.SignatureGit, SecretRef: &v1.LocalReference{Name: n.at("secretRef", "name").required()}}
}

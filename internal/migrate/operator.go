package migrate

import (
	"cmp"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	v1 "github.com/helmward/helmward/api/v1"
)

// fromOperator converts a release of the old helm-operator, whose fields have the same names here.
func fromOperator(o *object, release *v1.HelmRelease) {
	spec, status := o.root().at("spec"), o.root().at("status")
	switch version := spec.at("helmVersion"); version.text() {
	case "v3":
	case "":
		version.note("unset, which by default meant Helm 2; if Helm 3's `helm list` lacks the release, convert it with the helm-2to3 plugin first")
	default:
		version.fail("only Helm 3 releases can be adopted; convert it with the helm-2to3 plugin, and set v3")
	}
	target := cmp.Or(spec.at("targetNamespace").text(), o.namespace)
	name := o.namespace + "-" + o.name
	if target != o.namespace {
		name = o.namespace + "-" + target + "-" + o.name
	}
	release.Spec = v1.HelmReleaseSpec{
		Chart:           operatorChart(spec.at("chart"), status.at("revision").text()),
		ReleaseName:     cmp.Or(status.at("releaseName").text(), spec.at("releaseName").text(), name),
		TargetNamespace: target, StorageNamespace: target,
		Values:                   read[*apiextensionsv1.JSON](spec.at("values")),
		ValuesFrom:               read[[]v1.ValuesSource](spec.at("valuesFrom")),
		ValueFileSecrets:         read[[]v1.LocalReference](spec.at("valueFileSecrets")),
		Timeout:                  seconds(spec.at("timeout")),
		Wait:                     read[*bool](spec.at("wait")),
		MaxHistory:               cmp.Or(read[*int32](spec.at("maxHistory")), new(int32(v1.DefaultMaxHistory))),
		ResetValues:              read[*bool](spec.at("resetValues")),
		ForceUpgrade:             spec.at("forceUpgrade").flag(),
		SkipCRDs:                 spec.at("skipCRDs").flag(),
		DisableOpenAPIValidation: spec.at("disableOpenAPIValidation").flag(),
	}
	if n := spec.at("rollback"); n.present() {
		release.Spec.Rollback = &v1.Rollback{
			Enable: n.at("enable").flag(), Retry: n.at("retry").flag(), MaxRetries: read[*int32](n.at("maxRetries")),
			Timeout: seconds(n.at("timeout")), Wait: n.at("wait").flag(), Force: n.at("force").flag(),
			Recreate: n.at("recreate").flag(), DisableHooks: n.at("disableHooks").flag(),
		}
	}
	if n := spec.at("test"); n.present() {
		release.Spec.Test = &v1.Test{
			Enable: n.at("enable").flag(), IgnoreFailures: n.at("ignoreFailures").flag(),
			Timeout: seconds(n.at("timeout")), Cleanup: read[*bool](n.at("cleanup")),
		}
	}
	release.Spec.Wait = cmp.Or(release.Spec.Wait, new(release.GetRollback().Enable || release.GetTest().Enable))
}

func seconds(n node) *intstr.IntOrString {
	if text, isText := n.value.(string); isText && strings.ContainsAny(text, "smh") {
		return n.timeout()
	}
	count := read[int32](n)
	if count < 1 {
		n.drop("it is not 1 second or more")
		return nil
	}
	return new(intstr.FromInt32(count))
}

func operatorChart(n node, deployed string) v1.Chart {
	if git := n.at("git"); git.text() != "" {
		chart := v1.Chart{
			Git: address(git), Path: n.at("path").required(), SkipDepUpdate: n.at("skipDepUpdate").flag(),
			Ref:       pinCommit(n.at("ref"), cmp.Or(n.at("ref").text(), "master"), deployed),
			SecretRef: read[*v1.ObjectReference](n.at("secretRef")),
		}
		if chart.SecretRef == nil || overSSH.MatchString(chart.Git) {
			git.note("the operator's own SSH key is not carried; if this needs it, name a Secret with identity and known_hosts in spec.chart.secretRef")
		}
		return chart
	}
	chart := v1.Chart{
		Repository: address(n.at("repository")), Name: n.at("name").required(),
		Version:         pinVersion(n.at("version"), n.at("version").text(), deployed),
		ChartPullSecret: read[*v1.LocalReference](n.at("chartPullSecret")),
	}
	if chart.ChartPullSecret == nil {
		n.at("repository").note("the operator's repositories.yaml is not carried; if this needs a login, name a Secret in spec.chart.secretRef")
	} else {
		n.at("chartPullSecret").note("the operator ignored this, and Helmward uses it; the Secret must exist")
	}
	return chart
}

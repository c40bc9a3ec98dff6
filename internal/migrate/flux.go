package migrate

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	v1 "github.com/helmward/helmward/api/v1"
)

const maxReleaseName = 53

var fiveMinutes = new(intstr.FromString((5 * time.Minute).String()))

// fromFlux converts a release of Flux's helm-controller.
func (c *conversion) fromFlux(o *object, release *v1.HelmRelease) {
	spec := o.root().at("spec")
	if remote := spec.at("kubeConfig"); remote.present() {
		remote.fail("the release is in another cluster; run Helmward there, and convert it without this field")
	}
	history := int32(5)
	if o.Object.GroupVersionKind().Version == "v2beta1" {
		history = 10
	}
	release.Spec = v1.HelmReleaseSpec{
		Values:             read[*apiextensionsv1.JSON](spec.at("values")),
		HealthCheckExprs:   read[[]v1.HealthCheck](spec.at("healthCheckExprs")),
		CommonMetadata:     read[*v1.CommonMetadata](spec.at("commonMetadata")),
		Interval:           spec.at("interval").duration(),
		MaxHistory:         cmp.Or(read[*int32](spec.at("maxHistory")), &history),
		DependsOn:          read[[]v1.ObjectReference](spec.at("dependsOn")),
		DriftDetection:     read[*v1.DriftDetection](spec.at("driftDetection")),
		ServiceAccountName: spec.at("serviceAccountName").text(),
		Suspend:            spec.at("suspend").flag(),
	}
	if drift := release.Spec.DriftDetection; drift != nil && drift.Mode == "enabled" {
		drift.Mode = v1.DriftCorrect
	}
	if release.Spec.Suspend {
		spec.at("suspend").note("carried, so the release is adopted only once this is false")
	}
	fluxNames(o, &release.Spec)
	maker := c.makerOf(o, &release.Spec)
	release.Spec.PostRenderers = postRenderers(spec, maker)
	fluxApplyMethod(spec, maker, &release.Spec)
	fluxActions(spec, &release.Spec)
	fluxFailures(spec, &release.Spec)
	c.fluxChart(o, &release.Spec)
	release.Spec.ValuesFrom = append(release.Spec.ValuesFrom, valuesFrom(spec.at("valuesFrom"))...)
}

// snapshot returns the entry of status.history for what is deployed, or else the newest.
func snapshot(o *object) node {
	history := o.root().at("status", "history")
	entries := history.items()
	for _, entry := range entries {
		if entry.at("status").value == "deployed" {
			return entry
		}
	}
	return append(entries, history)[0]
}

// fluxNames trusts status over the spec: it tells where the release is, and the spec only where it should be.
func fluxNames(o *object, out *v1.HelmReleaseSpec) {
	spec, deployed := o.root().at("spec"), snapshot(o)
	target, name := spec.at("targetNamespace").text(), o.name
	if target != "" {
		name = target + "-" + name
	}
	if name = cmp.Or(spec.at("releaseName").text(), name); len(name) > maxReleaseName {
		sum := sha256.Sum256([]byte(name))
		name = fmt.Sprintf("%s-%x", name[:40], sum[:6])
	}
	actual := func(field, wanted string, status node) string {
		if found := status.text(); found != "" && found != wanted {
			spec.at(field).note("the release has %s, which is kept instead of %s", found, wanted)
			return found
		}
		return wanted
	}
	out.ReleaseName = actual("releaseName", name, deployed.at("name"))
	out.TargetNamespace = actual("targetNamespace", cmp.Or(target, o.namespace), deployed.at("namespace"))
	out.StorageNamespace = actual("storageNamespace", cmp.Or(spec.at("storageNamespace").text(), o.namespace), o.root().at("status", "storageNamespace"))
}

// fluxActions takes the settings for upgrades, as the install is over. Those of other actions are listed if they differ.
func fluxActions(spec node, out *v1.HelmReleaseSpec) {
	install, upgrade, uninstall := spec.at("install"), spec.at("upgrade"), spec.at("uninstall")
	shared := func(key string) bool {
		set := upgrade.at(key).flag()
		if takeIf(install.at(key), set); set && !install.at(key).present() {
			upgrade.at(key).note("now also holds for an install")
		}
		return set
	}
	out.Wait = new(!shared("disableWait"))
	out.WaitForJobs = !shared("disableWaitForJobs") && *out.Wait
	out.DisableHooks = shared("disableHooks")
	out.DisableOpenAPIValidation = shared("disableOpenAPIValidation")
	out.DisableSchemaValidation = shared("disableSchemaValidation")
	// Flux has taken over what is in its way since its API became v2.
	out.TakeOwnership = !shared("disableTakeOwnership") && spec.owner.Object.GroupVersionKind().Version == "v2"
	takeIf(spec.at("waitStrategy", "name"), "poller")
	out.CreateNamespace = install.at("createNamespace").flag()
	out.ForceUpgrade = upgrade.at("force").flag()
	if upgrade.at("preserveValues").flag() {
		out.ResetValues = new(false)
	}
	timeout := upgrade.at("timeout")
	if !timeout.present() {
		timeout = spec.at("timeout")
	}
	out.Timeout = timeout.timeout()
	takeIf(uninstall.at("timeout"), timeout.text())
	// Five minutes is Flux's default, as it is Helmward's.
	if first := cmp.Or(install.at("timeout").timeout(), spec.at("timeout").timeout()); first != nil && first.StrVal != cmp.Or(out.Timeout, fiveMinutes).StrVal {
		out.InstallTimeout = first
	}
	takeIf(uninstall.at("disableHooks"), out.DisableHooks)
	takeIf(uninstall.at("keepHistory"), false)
	takeIf(uninstall.at("deletionPropagation"), "background")

	out.UpgradeCRDs = upgrade.at("crds").value == "CreateReplace"
	out.SkipCRDs = !out.UpgradeCRDs && (install.at("crds").value == "Skip" || !install.at("crds").present() && install.at("skipCRDs").value == true)
	onInstall, onUpgrade := "Create", "Skip"
	if out.UpgradeCRDs {
		onInstall, onUpgrade = "CreateReplace", "CreateReplace"
	} else if out.SkipCRDs {
		onInstall = "Skip"
	}
	takeIf(install.at("crds"), onInstall)
	takeIf(upgrade.at("crds"), onUpgrade)
	takeIf(install.at("skipCRDs"), out.SkipCRDs)
}

// fluxApplyMethod takes the method that the spec asks for, and otherwise leaves that of the record.
func fluxApplyMethod(spec node, made maker, out *v1.HelmReleaseSpec) {
	methods := map[string]v1.ApplyMethod{"enabled": v1.ApplyServerSide, "disabled": v1.ApplyClientSide}
	mode := spec.at("upgrade", "serverSideApply").text()
	out.HelmVersion, out.ApplyMethod = made.helmVersion(), cmp.Or(methods[mode], made.method)
	if onInstall := read[*bool](spec.at("install", "serverSideApply")); onInstall != nil && !made.known {
		out.ApplyMethod = cmp.Or(out.ApplyMethod, map[bool]v1.ApplyMethod{true: v1.ApplyServerSide, false: v1.ApplyClientSide}[*onInstall])
	}
	takeIf(spec.at("rollback", "serverSideApply"), "auto")
	takeIf(spec.at("rollback", "serverSideApply"), mode)
}

// retriesOf returns how often Flux repeats an action after a failure. For Flux 0 is never, and a negative number is
// without end. inPlace is true if nothing is undone in between.
func retriesOf(action node) (retries int32, inPlace bool) {
	retries = read[int32](action.at("remediation", "retries"))
	if action.at("strategy", "name").text() == "RetryOnFailure" {
		action.at("strategy", "retryInterval").drop("the pause doubles from 2 seconds up to 10 minutes")
		return -1, true
	}
	return retries, false
}

// fluxFailures converts tests, retries and remediation.
func fluxFailures(spec node, out *v1.HelmReleaseSpec) {
	remediation, settings, test := spec.at("upgrade", "remediation"), spec.at("rollback"), spec.at("test")
	retries, inPlace := retriesOf(spec.at("upgrade"))
	enable := !inPlace && (retries != 0 || remediation.at("remediateLastFailure").value == true)
	takeIf(remediation.at("remediateLastFailure"), enable)
	takeIf(remediation.at("strategy"), "rollback")
	// A rollback deletes what the failed revision has made.
	takeIf(spec.at("upgrade", "cleanupOnFail"), enable)
	if enable || settings.present() {
		out.Rollback = &v1.Rollback{
			Enable: enable, Retry: enable && retries != 0,
			Timeout: cmp.Or(settings.at("timeout").timeout(), spec.at("timeout").timeout()),
			Wait:    !settings.at("disableWait").flag(), Force: settings.at("force").flag(),
			Recreate: settings.at("recreate").flag(), DisableHooks: settings.at("disableHooks").flag(),
		}
		if out.Rollback.Retry {
			out.Rollback.MaxRetries = new(max(retries, 0))
		}
	}
	switch onInstall, _ := retriesOf(spec.at("install")); {
	case inPlace:
		out.Retry = &v1.Retry{Enable: true, MaxRetries: new(int32(0))}
	case retries == 0 && onInstall != 0:
		out.Retry = &v1.Retry{Enable: true, MaxRetries: new(max(onInstall, 0))}
		spec.at("install").note("its retries now also hold for an upgrade")
	case onInstall != 0 && onInstall != retries:
		spec.at("install").note("an install is now retried as often as an upgrade")
	}
	if test.present() {
		ignore := *cmp.Or(read[*bool](remediation.at("ignoreTestFailures")), new(test.at("ignoreFailures").value == true))
		takeIf(test.at("ignoreFailures"), ignore)
		takeIf(spec.at("install", "remediation", "ignoreTestFailures"), ignore)
		out.Test = &v1.Test{
			Enable: test.at("enable").flag(), IgnoreFailures: ignore, Cleanup: new(false),
			Timeout: cmp.Or(test.at("timeout").timeout(), spec.at("timeout").timeout()),
		}
	}
}

func valuesFrom(list node) (sources []v1.ValuesSource) {
	for _, entry := range list.items() {
		key := &v1.KeyReference{Key: entry.at("valuesKey").text(), Optional: entry.at("optional").flag()}
		key.Name = entry.at("name").required()
		source := v1.ValuesSource{TargetPath: entry.at("targetPath").text()}
		switch entry.at("kind").text() {
		case "ConfigMap":
			source.ConfigMapKeyRef = key
		case kindSecret:
			source.SecretKeyRef = key
		default:
			entry.at("kind").fail("it must be ConfigMap or Secret")
		}
		if literal := entry.at("literal").flag(); source.TargetPath != "" && !literal {
			entry.at("targetPath").note("the content is now one literal string; Flux read numbers, booleans, {lists} and quotes in it as `helm --set` does")
		}
		sources = append(sources, source)
	}
	return sources
}

// postRenderers writes the two older kinds of patch as plain ones, in the order in which Kustomize applies them.
func postRenderers(spec node, made maker) (renderers []v1.PostRenderer) {
	// Flux patches hooks by default since it uses Helm 4, which none of its versions with a beta API does.
	strategy := spec.at("postRenderStrategy").text()
	isNewFlux := made.helm4 || !made.known && spec.owner.Object.GroupVersionKind().Version == "v2"
	includeHooks := strategy != "nohooks" && (strategy != "" || isNewFlux)
	for _, renderer := range spec.at("postRenderers").items() {
		given := renderer.at("kustomize")
		kustomize := &v1.Kustomize{Images: read[[]v1.Image](given.at("images"))}
		for _, patch := range given.at("patchesStrategicMerge").items() {
			kustomize.Patches = append(kustomize.Patches, v1.Patch{Patch: string(read[json.RawMessage](patch))})
		}
		kustomize.Patches = append(kustomize.Patches, read[[]v1.Patch](given.at("patches"))...)
		for _, patch := range given.at("patchesJson6902").items() {
			kustomize.Patches = append(kustomize.Patches,
				v1.Patch{Patch: string(read[json.RawMessage](patch.at("patch"))), Target: read[*v1.Selector](patch.at("target"))})
		}
		renderers = append(renderers, v1.PostRenderer{Kustomize: kustomize, IncludeHooks: includeHooks})
	}
	if len(renderers) > 0 && includeHooks && strategy == "" && !made.known {
		spec.at("postRenderers").note("they patch hooks too, as in Flux 2.8 and later; for an older Flux, remove includeHooks")
	}
	return renderers
}

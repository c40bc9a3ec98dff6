package render

import (
	"errors"
	"fmt"
	"strings"

	"helm.sh/helm/v3/pkg/release"

	"github.com/helmward/helmward/internal/manifest"
	"github.com/helmward/helmward/internal/postrender"
)

// finish post-renders a result, and reads its objects.
func (r *rendering) finish(result *Result) *Error {
	err := r.postRender(result)
	if step, ok := errors.AsType[*postrender.Error](err); ok {
		return &Error{Stage: PostRender, Field: step.Field, Message: step.Err.Error()}
	}
	if err != nil {
		return &Error{Stage: PostRender, Field: "spec.postRenderers", Message: err.Error()}
	}
	if result.Objects, err = manifest.Parse(result.Manifest); err != nil {
		return templateFailure(err)
	}
	for _, hook := range result.Hooks {
		// A hook that cannot be read fails only if it is ever run, as in Helm, and then creates nothing.
		if changed, stepsErr := r.job.Steps.SetMetadata(hook.Manifest); stepsErr == nil {
			hook.Manifest = changed
		}
		if objects, parseErr := manifest.Parse(hook.Manifest); parseErr == nil {
			result.HookObjects = append(result.HookObjects, objects...)
		} else {
			result.BrokenHooks = append(result.BrokenHooks, fmt.Sprintf("the hook %s would fail: %v", hook.Path, parseErr))
		}
	}
	return nil
}

func (r *rendering) postRender(result *Result) error {
	steps := r.job.Steps
	patched, err := steps.Patch(postrender.Rendered{Manifest: result.Manifest, Hooks: postrender.HooksOf(result.Hooks)})
	if err != nil {
		return err
	}
	if steps.IncludeHooks() {
		if patched.Manifest, result.Hooks, err = r.splitAgain(patched); err != nil {
			return err
		}
	}
	result.Manifest, err = steps.SetMetadata(patched.Manifest)
	return err
}

// patchedSource is the path of a hook that a patch has made of an object of the manifest.
const patchedSource = "postRenderers"

// splitAgain reads the hook annotations as the patches have left them. A hook may have other events, another weight
// or other policies, a hook may have become an object of the manifest, and such an object may have become a hook.
func (r *rendering) splitAgain(patched postrender.Rendered) (text string, hooks []*release.Hook, err error) {
	text = patched.Manifest
	hasGrown := false
	for _, hook := range patched.Hooks {
		still, ordinary, err := r.engine.split(map[string]string{hook.Path: hook.Manifest})
		if err != nil {
			return "", nil, err
		}
		hooks = append(hooks, still...)
		text += joinDocuments(ordinary)
		hasGrown = hasGrown || len(ordinary) > 0
	}
	if !hasGrown && !strings.Contains(text, release.HookAnnotation) {
		return text, hooks, nil
	}
	added, ordinary, err := r.engine.split(map[string]string{patchedSource: text})
	return joinDocuments(ordinary), append(hooks, added...), err
}

func joinDocuments(documents []document) string {
	var text strings.Builder
	for _, each := range documents {
		text.WriteString("---\n" + strings.TrimSuffix(each.content, "\n") + "\n")
	}
	return text.String()
}

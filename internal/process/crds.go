package process

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/crdcheck"
)

func (p *Process) mapper(*rest.Config, *http.Client) (meta.RESTMapper, error) {
	return p.live.RESTMapper(), nil
}

// unwatchedCRDs is how often a process with a scope checks the CRDs, which its roles may not let it watch.
const unwatchedCRDs = 15 * time.Second

func (p *Process) compareCRDs(ctx context.Context) error {
	err := crdcheck.Check(ctx, p.live)
	if apierrors.IsForbidden(err) && !p.options.Scope.Watches("") {
		return crdcheck.CheckPublished(ctx, p.discovery.RESTClient())
	}
	return err
}

// checkCRDs is the first thing that a process asks of the API server.
func (p *Process) checkCRDs(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, p.options.StartTimeout)
	defer cancel()
	if err := p.compareCRDs(ctx); errors.Is(err, crdcheck.ErrStale) {
		return err
	} else if err != nil {
		return fmt.Errorf("cannot start without the API server's answer: %w", err)
	}
	// CRDs that were applied a moment ago are not served yet.
	var unserved error
	if wait.PollUntilContextCancel(ctx, 100*time.Millisecond, true, func(context.Context) (bool, error) {
		for _, crd := range crdcheck.BuiltIn() {
			kind := schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}
			if _, unserved = p.live.RESTMapper().RESTMapping(kind, v1.GroupVersion.Version); unserved != nil {
				return false, nil //nolint:nilerr // It is reported if it lasts.
			}
		}
		return true, nil
	}) != nil {
		return fmt.Errorf("the CRDs are installed but not served; see their conditions: %w", unserved)
	}
	return nil
}

// watchCRDs checks again whenever one of our CRDs changes, and has discovery read again when any does.
func (p *Process) watchCRDs(ctx context.Context) error {
	changed := make(chan struct{}, 1)
	go func() {
		var retry <-chan time.Time
		for {
			if !p.options.Scope.Watches("") {
				retry = time.After(unwatchedCRDs)
			}
			select {
			case <-ctx.Done():
				return
			case <-changed:
			case <-retry:
			}
			if err := p.compareCRDs(ctx); errors.Is(err, crdcheck.ErrStale) {
				p.fail(err)
			} else if err != nil && ctx.Err() == nil {
				log.FromContext(ctx).Error(err, "Cannot check the CRDs; trying again")
				retry = time.After(5 * time.Second)
			}
		}
	}()
	return p.onCRD(ctx, func(name string) {
		if p.synced.Load() {
			p.Cluster.APIsChanged()
		}
		if slices.ContainsFunc(crdcheck.BuiltIn(), func(crd *crdcheck.CRD) bool { return crd.Name == name }) {
			select {
			case changed <- struct{}{}:
			default:
			}
		}
	})
}

func (p *Process) onCRD(ctx context.Context, changed func(name string)) error {
	if !p.options.Scope.Watches("") {
		return nil
	}
	return p.OnChange(ctx, &metav1.PartialObjectMetadata{
		TypeMeta: metav1.TypeMeta{APIVersion: apiextensionsv1.SchemeGroupVersion.String(), Kind: "CustomResourceDefinition"},
	}, changed)
}

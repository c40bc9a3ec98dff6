package helm

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/chartutil"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/restmapper"
)

const (
	// apisMaxAge catches what no event tells of, such as an upgrade of the cluster.
	apisMaxAge = time.Minute
	// apisLag is how long discovery may trail a change to a CRD.
	apisLag = 2 * time.Second
)

// apis shares one reading of the cluster's discovery among all actions.
type apis struct {
	client     discovery.DiscoveryInterface
	lastChange atomic.Pointer[time.Time]
	mu         sync.Mutex
	latest     *served
}

// served is what the cluster served at one moment.
type served struct {
	at           time.Time
	mapper       meta.RESTMapper
	capabilities *chartutil.Capabilities
	// silent are the groups that exist but did not answer.
	silent map[string]bool

	mu sync.Mutex
	// found spares the mapper its search of every group.
	found map[schema.GroupVersionKind]*meta.RESTMapping
}

func (s *served) mapping(gvk schema.GroupVersionKind) (mapping *meta.RESTMapping, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if mapping = s.found[gvk]; mapping == nil {
		if mapping, err = s.mapper.RESTMapping(gvk.GroupKind(), gvk.Version); err == nil {
			s.found[gvk] = mapping
		}
	}
	return mapping, err
}

func (a *apis) changed() {
	a.lastChange.Store(new(time.Now()))
}

func (a *apis) current() (*served, error) {
	since := time.Now().Add(-apisMaxAge)
	if change := a.lastChange.Load(); change != nil && change.Add(apisLag).After(since) {
		since = change.Add(apisLag)
	}
	return a.since(since)
}

// since returns a reading that was begun no earlier than the given time, or a new one.
func (a *apis) since(earliest time.Time) (*served, error) {
	if now := time.Now(); earliest.After(now) {
		earliest = now
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.latest != nil && !a.latest.at.Before(earliest) {
		return a.latest, nil
	}
	read, err := discover(memory.NewMemCacheClient(a.client))
	if err != nil {
		return nil, fmt.Errorf("discovering the cluster's APIs: %w", err)
	}
	a.latest = read
	return read, nil
}

// mapping looks again for a kind that is not found, unless its reading is no older than since.
func (a *apis) mapping(gvk schema.GroupVersionKind, since time.Time) (*meta.RESTMapping, error) {
	known, err := a.current()
	if err != nil {
		return nil, err
	}
	if mapping, err := known.mapping(gvk); err == nil {
		return mapping, nil
	}
	if known, err = a.since(since); err != nil {
		return nil, err
	}
	return known.mapping(gvk)
}

func discover(client discovery.CachedDiscoveryInterface) (*served, error) {
	s := &served{at: time.Now(), silent: map[string]bool{}, found: map[schema.GroupVersionKind]*meta.RESTMapping{}}
	version, err := client.ServerVersion()
	if err != nil {
		return nil, err
	}
	_, _, err = client.ServerGroupsAndResources()
	if partial, ok := errors.AsType[*discovery.ErrGroupDiscoveryFailed](err); ok {
		for groupVersion := range partial.Groups {
			s.silent[groupVersion.Group] = true
		}
	} else if err != nil {
		return nil, err
	}
	groups, err := restmapper.GetAPIGroupResources(client)
	if err != nil {
		return nil, err
	}
	versions, err := action.GetVersionSet(client)
	if err != nil {
		return nil, err
	}
	s.mapper = restmapper.NewDiscoveryRESTMapper(groups)
	s.capabilities = &chartutil.Capabilities{
		APIVersions: versions,
		KubeVersion: chartutil.KubeVersion{Version: version.GitVersion, Major: version.Major, Minor: version.Minor},
		HelmVersion: chartutil.DefaultCapabilities.HelmVersion,
	}
	return s, nil
}

// movedFromExtensions gives the groups that the kinds of `extensions/v1beta1` went to.
var movedFromExtensions = map[string]string{
	"DaemonSet": "apps", "Deployment": "apps", "ReplicaSet": "apps",
	"Ingress": "networking.k8s.io", "NetworkPolicy": "networking.k8s.io",
}

// successor maps a kind of a stored manifest to the version under which its objects live today.
func (s *served) successor(gvk schema.GroupVersionKind) (*meta.RESTMapping, error) {
	if mapping, err := s.mapping(gvk); err == nil {
		return mapping, nil
	}
	if group, ok := movedFromExtensions[gvk.Kind]; ok && gvk.Group == "extensions" {
		gvk.Group = group
	}
	mapping, err := s.mapper.RESTMapping(gvk.GroupKind())
	if err != nil && s.silent[gvk.Group] {
		return nil, fmt.Errorf("the API group %s does not answer; check its APIService", gvk.Group)
	}
	return mapping, err
}

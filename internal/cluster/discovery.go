package cluster

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"helm.sh/helm/v3/pkg/chartutil"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/restmapper"
)

const (
	// apisMaxAge bounds how late a change is seen that has no event, such as an upgrade of the cluster.
	apisMaxAge = time.Minute
	// apisLag is how long discovery may trail a change to a CRD.
	apisLag = 2 * time.Second
	// apisMinAge is how long a reading is good for the placing of objects while discovery may trail. A manifest has
	// hundreds of objects, and each would otherwise read it again.
	apisMinAge = 500 * time.Millisecond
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
	// at is when the reading began, and ended when it was complete.
	at, ended    time.Time
	mapper       meta.RESTMapper
	capabilities *chartutil.Capabilities
	// deletable has the preferred version of each resource that can be listed and deleted.
	deletable []meta.RESTMapping
	// silent are the groups that exist but did not answer.
	silent map[string]bool

	mu sync.Mutex
	// found caches mappings, as the mapper searches every group for each.
	found map[schema.GroupVersionKind]*meta.RESTMapping
}

func (s *served) mapping(gvk schema.GroupVersionKind) (*meta.RESTMapping, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if mapping := s.found[gvk]; mapping != nil {
		return mapping, nil
	}
	mapping, err := s.mapper.RESTMapping(gvk.GroupKind(), gvk.Version)
	if err == nil {
		s.found[gvk] = mapping
	}
	return mapping, err
}

// APIsChanged says that the cluster's APIs have changed, or are about to.
func (c *Cluster) APIsChanged() {
	c.apis.lastChange.Store(new(time.Now()))
}

// Capabilities returns what templates are told of the cluster.
func (c *Cluster) Capabilities() (*chartutil.Capabilities, error) {
	served, err := c.apis.current()
	if err != nil {
		return nil, err
	}
	return served.capabilities, nil
}

// FirstUnserved reads discovery anew, and returns the first of the kinds that is not served, or nil.
func (c *Cluster) FirstUnserved(kinds []schema.GroupVersionKind) (*schema.GroupVersionKind, error) {
	served, err := c.apis.since(time.Now())
	if err != nil {
		return nil, err
	}
	for _, kind := range kinds {
		if _, err := served.mapping(kind); meta.IsNoMatchError(err) {
			return &kind, nil
		}
	}
	return nil, nil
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
	a.latest, read.ended = read, time.Now()
	return read, nil
}

// recent returns the latest reading if that has only just ended and was begun after the last change, or nil.
func (a *apis) recent() *served {
	a.mu.Lock()
	defer a.mu.Unlock()
	change := a.lastChange.Load()
	if a.latest != nil && time.Since(a.latest.ended) < apisMinAge && (change == nil || a.latest.at.After(*change)) {
		return a.latest
	}
	return nil
}

// mapping finds a kind. If the current reading lacks it and is older than since, discovery is read again.
func (a *apis) mapping(gvk schema.GroupVersionKind, since time.Time) (*meta.RESTMapping, error) {
	known := a.recent()
	if known == nil {
		var err error
		if known, err = a.current(); err != nil {
			return nil, err
		}
	}
	if mapping, err := known.mapping(gvk); err == nil {
		return mapping, nil
	}
	known, err := a.since(since)
	if err != nil {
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
	groups, resources, err := client.ServerGroupsAndResources()
	if partial, ok := errors.AsType[*discovery.ErrGroupDiscoveryFailed](err); ok {
		for groupVersion := range partial.Groups {
			s.silent[groupVersion.Group] = true
		}
	} else if err != nil {
		return nil, err
	}
	groupResources, err := restmapper.GetAPIGroupResources(client)
	if err != nil {
		return nil, err
	}
	s.mapper, s.deletable = restmapper.NewDiscoveryRESTMapper(groupResources), deletable(groupResources)
	s.capabilities = &chartutil.Capabilities{
		APIVersions: apiVersions(groups, resources),
		KubeVersion: chartutil.KubeVersion{Version: version.GitVersion, Major: version.Major, Minor: version.Minor},
		HelmVersion: chartutil.DefaultCapabilities.HelmVersion,
	}
	return s, nil
}

// apiVersions lists what Helm does: each group version, and each kind within one.
func apiVersions(groups []*metav1.APIGroup, resources []*metav1.APIResourceList) chartutil.VersionSet {
	all := map[string]bool{}
	for _, group := range groups {
		for _, version := range group.Versions {
			all[version.GroupVersion] = true
		}
	}
	for _, list := range resources {
		for _, resource := range list.APIResources {
			all[path.Join(list.GroupVersion, resource.Kind)] = true
		}
	}
	return slices.Sorted(maps.Keys(all))
}

func deletable(groups []*restmapper.APIGroupResources) (mappings []meta.RESTMapping) {
	for _, group := range groups {
		seen := map[string]bool{}
		// Discovery lists the preferred version first.
		for _, version := range group.Group.Versions {
			groupVersion := schema.GroupVersion{Group: group.Group.Name, Version: version.Version}
			for _, resource := range group.VersionedResources[version.Version] {
				usable := slices.Contains(resource.Verbs, "list") && slices.Contains(resource.Verbs, "delete")
				if usable && !seen[resource.Name] && !strings.Contains(resource.Name, "/") {
					seen[resource.Name] = true
					mappings = append(mappings, meta.RESTMapping{
						Resource:         groupVersion.WithResource(resource.Name),
						GroupVersionKind: groupVersion.WithKind(resource.Kind),
					})
				}
			}
		}
	}
	return mappings
}

// movedFromExtensions gives the groups that the kinds of `extensions/v1beta1` went to.
var movedFromExtensions = map[string]string{
	"DaemonSet": "apps", "Deployment": "apps", "ReplicaSet": "apps",
	"Ingress": "networking.k8s.io", "NetworkPolicy": "networking.k8s.io",
}

// storedMapping maps a kind of a stored manifest to the version under which its objects are served today.
func (a *apis) storedMapping(gvk schema.GroupVersionKind, since time.Time) (*meta.RESTMapping, error) {
	if mapping, err := a.mapping(gvk, since); !meta.IsNoMatchError(err) {
		return mapping, err
	}
	s, err := a.since(since)
	if err != nil {
		return nil, err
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

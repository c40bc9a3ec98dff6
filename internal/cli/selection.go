package cli

import (
	"cmp"
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
)

// Selection picks releases. With no name it picks those of a namespace, and with no namespace either, those of all.
type Selection struct {
	client.ObjectKey
	// Labels may be nil.
	Labels labels.Selector
}

func (s Selection) read(ctx context.Context, cluster client.Reader) (releases []*v1.HelmRelease, err error) {
	if s.Name != "" {
		var one v1.HelmRelease
		return []*v1.HelmRelease{&one}, cluster.Get(ctx, s.ObjectKey, &one)
	}
	var all v1.HelmReleaseList
	err = cluster.List(ctx, &all, s.listOptions(nil))
	for i := range all.Items {
		releases = append(releases, &all.Items[i])
	}
	return releases, err
}

func (s Selection) listOptions(raw *metav1.ListOptions) *client.ListOptions {
	options := &client.ListOptions{Namespace: s.Namespace, LabelSelector: s.Labels, Raw: raw}
	if s.Name != "" {
		options.FieldSelector = fields.OneTermEqualSelector(metav1.ObjectNameField, s.Name)
	}
	return options
}

// none says that nothing was picked.
func (s Selection) none() string {
	where := " in " + cmp.Or(s.Namespace, "any namespace")
	if s.Labels != nil && !s.Labels.Empty() {
		where = " with the labels " + s.Labels.String() + where
	}
	return "no HelmRelease" + where
}

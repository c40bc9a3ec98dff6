package main

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	"helm.sh/helm/v3/pkg/strvals"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// workload is what every subject is given to do.
type workload struct {
	Releases, PerNamespace, Workers int
	// Chart is the name of the chart, and Archive the path of its file.
	Chart, Archive string
	// Set holds the values, as Helm's --set takes them, and Change the path of the one that an upgrade changes.
	Set, Change string
	// Admissions is how many dry runs are timed, one each Period.
	Admissions int
	Period     time.Duration
}

func (w workload) key(i int) client.ObjectKey {
	return client.ObjectKey{Namespace: fmt.Sprint("team-", i/w.PerNamespace), Name: fmt.Sprint("app-", i)}
}

// podinfoValues make four objects. The cluster has no nodes, so nothing waits for pods.
const podinfoValues = "replicaCount=0,serviceAccount.enabled=true,ingress.enabled=true,ingress.className=nginx"

func (w workload) parseValues(message string) (map[string]any, error) {
	return strvals.Parse(w.Change + "=" + message + "," + w.Set)
}

func (w workload) values(message string) map[string]any {
	parsed, _ := w.parseValues(message) // The flags were checked at the start.
	return parsed
}

// each does something for every release, for so many at a time.
func (w workload) each(atOnce int, do func(client.ObjectKey) error) error {
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i := range w.Releases {
		group.Go(func() error { return do(w.key(i)) })
	}
	return group.Wait()
}

func (w workload) createNamespaces(ctx context.Context, cluster client.Client) error {
	for i := 0; i < w.Releases; i += w.PerNamespace {
		if err := cluster.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: w.key(i).Namespace}}); err != nil {
			return err
		}
	}
	return nil
}

func records() *metav1.PartialObjectMetadataList {
	return &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "SecretList"}}
}

// checkRevisions asks Helm's records whether each release has had so many.
func (w workload) checkRevisions(ctx context.Context, cluster client.Client, each int) error {
	found := records()
	if err := cluster.List(ctx, found, client.MatchingLabels{"owner": "helm"}); err != nil {
		return err
	}
	if len(found.Items) != each*w.Releases {
		return fmt.Errorf("there are %d revisions, not %d", len(found.Items), each*w.Releases)
	}
	return nil
}

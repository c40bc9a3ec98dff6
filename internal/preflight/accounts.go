package preflight

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

// checkAccounts warns of each workload whose pods name a service account that neither exists nor comes with the
// release. The API server takes such a workload, and then refuses its pods.
func (r Request) checkAccounts(ctx context.Context, writes []*write) (found Findings) {
	seen := map[types.NamespacedName]bool{}
	for _, w := range writes {
		if w.GetKind() == "ServiceAccount" {
			seen[types.NamespacedName{Namespace: w.GetNamespace(), Name: w.GetName()}] = true
		}
	}
	for _, w := range writes {
		account := types.NamespacedName{Namespace: w.GetNamespace(), Name: accountOf(w.Unstructured)}
		isNew := w.Live == nil || accountOf(w.Live) != account.Name
		if account.Name == "" || account.Name == "default" || !isNew || w.IsCustom() || seen[account] {
			continue
		}
		seen[account] = true
		_, err := r.Client.Core().ServiceAccounts(account.Namespace).Get(ctx, account.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			message := fmt.Sprintf("%s: its pods cannot be created until ServiceAccount %s exists", w, account)
			found = append(found, Finding{Cause: Warning, Message: r.Mask(w.Object, message)})
		}
	}
	return found
}

func accountOf(workload *unstructured.Unstructured) string {
	path := []string{"spec", "template", "spec", "serviceAccountName"}
	if workload.GetKind() == "CronJob" {
		path = append([]string{"spec", "jobTemplate"}, path...)
	}
	name, _, _ := unstructured.NestedString(workload.Object, path...)
	return name
}

package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/gates"
)

// Pending lists the held changes of a namespace, or of all if that is empty. The oldest comes first.
func Pending(ctx context.Context, cluster client.Reader, namespace string, out, notes io.Writer) error {
	var all v1.HelmReleaseList
	if err := cluster.List(ctx, &all, client.InNamespace(namespace)); err != nil {
		return err
	}
	held := slices.DeleteFunc(all.Items, func(release v1.HelmRelease) bool { return release.Status.Pending == nil })
	if len(held) == 0 {
		_, err := fmt.Fprintln(notes, "No change is held in", cmp.Or(namespace, "any namespace"))
		return err
	}
	slices.SortStableFunc(held, func(a, b v1.HelmRelease) int { return a.Status.Pending.Since.Compare(b.Status.Pending.Since.Time) })
	var t table
	t.row("NAMESPACE", "NAME", "DEPLOYED", "PENDING", "HELD BY", "SINCE", "NOT BEFORE", "OBJECTS", "ID")
	for _, release := range held {
		pending, notBefore := release.Status.Pending, "-"
		if pending.NotBefore != nil {
			notBefore = localTime(pending.NotBefore.Time)
		}
		t.row(release.Namespace, release.Name, versionOf(release.Status.ChartVersion, release.Status.Revision),
			versionOf(pending.ChartVersion, pending.Revision), strings.Join(pending.HeldBy, ","), localTime(pending.Since.Time), notBefore,
			countObjects(pending), pending.ID)
	}
	_, err := io.WriteString(out, t.String())
	return err
}

// countObjects says how many objects a change would create, change and delete.
func countObjects(pending *v1.PendingChange) string {
	if pending.Summary == "" {
		return "-"
	}
	counts := fmt.Sprintf("+%d ~%d -%d", gates.CountObjects(pending.Create), gates.CountObjects(pending.Change), gates.CountObjects(pending.Delete))
	if len(pending.Destructive) > 0 {
		counts += ", destructive"
	}
	return counts
}

// addPending tells what a status says of a held change.
func addPending(t *table, pending *v1.PendingChange) {
	if pending == nil {
		return
	}
	t.row("Pending:", pending.Message)
	t.branch("  ", "ID:", pending.ID)
	for _, list := range []struct {
		title   string
		objects []string
	}{{"Creates:", pending.Create}, {"Changes:", pending.Change}, {"Deletes:", pending.Delete}, {"Destroys:", pending.Destructive}} {
		if len(list.objects) > 0 {
			t.branch("  ", list.title, strings.Join(list.objects, ", "))
		}
	}
}

// isHeld is true if a change has settled, and a gate that people set holds it.
func isHeld(release *v1.HelmRelease) bool {
	return gates.IsHeld(release) && !slices.Contains(release.Status.Pending.HeldBy, v1.ReasonSettling)
}

package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"text/tabwriter"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/source"
)

// offersPatience bounds the wait for all sources together.
const offersPatience = 15 * time.Second

// offer is what the source of a release has: within its range, and at all. A source that does not answer gives "?".
type offer struct{ allowed, newest, trouble string }

func offerFor(ctx context.Context, resolver *inputs.Resolver, release *v1.HelmRelease) offer {
	found := offer{allowed: "?", newest: "?"}
	chart, problem := resolver.Locate(ctx, release)
	if problem == nil {
		var resolved source.Resolved
		fresh := source.Freshness{MaxAge: time.Hour}
		if resolved, problem = resolver.Fetch(ctx, chart, fresh); problem == nil {
			found.allowed = versionOf(resolved.Chart.Version, resolved.Revision)
			found.newest = found.allowed
		}
		if chart.Request.Version = ""; chart.Request.Type != v1.SourceTypeGit {
			if newest, err := resolver.Sources.Resolve(ctx, chart.Request, fresh); err == nil {
				found.newest = newest.Revision
			}
		}
	}
	if problem != nil {
		found.trouble = problem.Field.Error()
	}
	return found
}

// versionOf adds the commit of a chart from Git.
func versionOf(version, revision string) string {
	if len(revision) == 40 && revision != version {
		return fmt.Sprintf("%s@%.7s", version, revision)
	}
	return cmp.Or(version, "-")
}

// readiness is the Ready condition, if that is for the present spec.
func readiness(release *v1.HelmRelease) metav1.Condition {
	if ready := meta.FindStatusCondition(release.Status.Conditions, v1.ConditionReady); ready != nil && ready.ObservedGeneration == release.Generation {
		return *ready
	}
	return metav1.Condition{Status: metav1.ConditionUnknown, Message: "no reconciler has seen this spec yet"}
}

func oneLine(text string) string {
	return strings.Join(strings.Fields(text), " ")
}

// List prints a table of the releases of a namespace, or with "" of all.
func List(ctx context.Context, resolver *inputs.Resolver, namespace string, out, notes io.Writer) error {
	var all v1.HelmReleaseList
	if err := resolver.Objects.List(ctx, &all, client.InNamespace(namespace)); err != nil {
		return err
	}
	if len(all.Items) == 0 {
		_, err := fmt.Fprintln(notes, "There is no HelmRelease in", cmp.Or(namespace, "any namespace"))
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, offersPatience)
	defer cancel()
	var (
		offers = make([]offer, len(all.Items))
		asking sync.WaitGroup
		turns  = make(chan struct{}, 16)
	)
	for i := range all.Items {
		turns <- struct{}{}
		asking.Go(func() {
			offers[i] = offerFor(ctx, resolver, &all.Items[i])
			<-turns
		})
	}
	asking.Wait()
	table := newTable(out)
	table.row("NAMESPACE", "NAME", "DEPLOYED", "IN RANGE", "NEWEST", "READY", "MESSAGE")
	for i, release := range all.Items {
		ready := readiness(&release)
		table.row(release.Namespace, release.Name, versionOf(release.Status.ChartVersion, release.Status.Revision), offers[i].allowed, offers[i].newest,
			string(ready.Status), ready.Message)
		if offers[i].trouble != "" {
			_, _ = fmt.Fprintf(notes, "%s/%s: from here, %s\n", release.Namespace, release.Name, offers[i].trouble)
		}
	}
	return table.Flush()
}

// Describe prints one release: what blocks it, and why each of its revisions was made.
func Describe(ctx context.Context, resolver *inputs.Resolver, key client.ObjectKey, out io.Writer) error {
	var release v1.HelmRelease
	if err := resolver.Objects.Get(ctx, key, &release); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, offersPatience)
	defer cancel()
	status, ready, offered, table := release.Status, readiness(&release), offerFor(ctx, resolver, &release), newTable(out)
	table.row("Release:", release.GetReleaseName()+" in "+release.GetTargetNamespace())
	table.row("Deployed:", versionOf(status.ChartVersion, status.Revision))
	table.row("Available:", cmp.Or(offered.trouble, offered.allowed+" in range, "+offered.newest+" newest"))
	switch {
	case release.Spec.Suspend:
		table.row("Blocked by:", "suspend; `helmward resume "+release.Name+"` ends that")
	case ready.Status == metav1.ConditionTrue:
		table.row("Ready:", ready.Message)
	case ready.Status == metav1.ConditionUnknown:
		table.row("Under way:", ready.Message)
	default:
		table.row("Blocked by:", ready.Reason+": "+ready.Message)
	}
	for _, c := range status.Conditions {
		troubled := c.Type == v1.ConditionDrifted && c.Status != metav1.ConditionFalse ||
			(c.Type == v1.ConditionChartFetched || c.Type == v1.ConditionTested) && c.Status == metav1.ConditionFalse
		if troubled && !strings.Contains(ready.Message, c.Message) {
			table.row(c.Type+":", string(c.Status)+": "+c.Message)
		}
	}
	for _, violation := range status.Violations {
		table.row("Violates:", fmt.Sprintf("%s (%s), %s", violation.Policy, violation.Action, violation.Message))
	}
	if len(status.History) > 0 {
		table.row()
		table.row("REVISION", "TIME", "STATUS", "CHART", "REASON", "WHY")
	}
	for _, r := range status.History {
		why := r.Message
		if r.Failure != "" {
			why += "; failed: " + r.Failure
		}
		table.row(fmt.Sprint(r.Revision), r.Time.Local().Format(time.DateTime), r.Status, cmp.Or(r.ChartVersion, "-"), string(r.Reason), cmp.Or(why, "made by hand"))
	}
	return table.Flush()
}

// table keeps what is written until Flush, which reports any failure.
type table struct{ *tabwriter.Writer }

func newTable(out io.Writer) table {
	return table{tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)}
}

func (t table) row(cells ...string) {
	for i := range cells {
		cells[i] = oneLine(cells[i])
	}
	_, _ = fmt.Fprintln(t, strings.Join(cells, "\t"))
}

package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/inputs"
)

// Status shows one release in full, or a list of releases.
type Status struct {
	// Inputs asks the sources what they offer.
	Inputs    *inputs.Resolver
	Selection Selection
	// Format is FormatJSON, FormatYAML, or anything else for a table.
	Format string
	// Out takes what is shown, and Notes what is said beside it.
	Out, Notes io.Writer

	offered offers
}

// Print shows the releases once.
func (s *Status) Print(ctx context.Context, cluster client.Reader) error {
	releases, err := s.Selection.read(ctx, cluster)
	if err != nil {
		return err
	}
	out := s.Out
	if len(releases) == 0 && !s.isStructured() {
		out = s.Notes
	}
	_, err = io.WriteString(out, s.render(ctx, releases))
	return err
}

// Watch shows the releases, and again whenever that would look different. It returns nil when the context ends.
func (s *Status) Watch(ctx context.Context, cluster client.WithWatch) error {
	var (
		shown  string
		before []*v1.HelmRelease
	)
	return follow(ctx, cluster, s.Selection, s.Notes, func(releases []*v1.HelmRelease) error {
		if shown == "" && s.Selection.Name != "" && len(releases) == 0 {
			return apierrors.NewNotFound(v1.GroupVersion.WithResource("helmreleases").GroupResource(), s.Selection.Name)
		}
		view, deleted := s.render(ctx, releases), deletions(before, releases)
		before = releases
		// An interruption makes the sources look as if they had failed.
		if view == shown && deleted == "" || ctx.Err() != nil {
			return nil //nolint:nilerr // An interruption is how a watch is meant to end.
		}
		if s.isStructured() {
			shown = view
			_, err := io.WriteString(s.Out, view)
			return err
		}
		gap := "\n"
		if shown == "" {
			gap = ""
		}
		shown = view
		_, err := fmt.Fprintf(s.Out, "%s--- %s\n%s%s", gap, localTime(time.Now()), deleted, view)
		return err
	})
}

// deletions has a line for each release that is gone, even if another has taken its name.
func deletions(before, now []*v1.HelmRelease) string {
	left := sets.New[types.UID]()
	for _, release := range now {
		left.Insert(release.UID)
	}
	var lines strings.Builder
	for _, release := range before {
		if !left.Has(release.UID) {
			fmt.Fprintf(&lines, "HelmRelease %s was deleted.\n", client.ObjectKeyFromObject(release))
		}
	}
	return lines.String()
}

// render sorts the releases, asks the sources what is not known yet, and returns what is to be shown.
func (s *Status) render(ctx context.Context, releases []*v1.HelmRelease) string {
	slices.SortFunc(releases, func(a, b *v1.HelmRelease) int {
		return cmp.Or(strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.Name, b.Name))
	})
	var asked []*v1.HelmRelease
	s.offered, asked = s.offered.updated(ctx, s.Inputs, releases)
	switch {
	case s.isStructured():
		return s.structured(releases)
	case s.Selection.Name != "" && len(releases) == 0:
		return "Waiting for another of that name.\n"
	case s.Selection.Name != "":
		return describe(releases[0], s.offered[releases[0].UID])
	case len(releases) == 0:
		return "There is " + s.Selection.none() + "\n"
	}
	for _, release := range asked {
		if trouble := s.offered[release.UID].trouble; trouble != "" && ctx.Err() == nil {
			_, _ = fmt.Fprintf(s.Notes, "%s: from here, %s\n", client.ObjectKeyFromObject(release), oneLine(trouble))
		}
	}
	return list(releases, s.offered)
}

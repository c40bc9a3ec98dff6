package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/candidate"
	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/documents"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/manifest"
	"github.com/helmward/helmward/internal/record"
	"github.com/helmward/helmward/internal/redact"
	"github.com/helmward/helmward/internal/release"
	"github.com/helmward/helmward/internal/source"
)

// Template prints what releases render, with the content of Secrets masked.
type Template struct {
	Tools Tools
	// Values prints the values instead of the objects. With Defaults, they are merged over those of the chart.
	Values, Defaults bool
	Out, Notes       io.Writer
}

// OfFiles renders each HelmRelease among some documents as a first install, with no cluster.
func (t Template) OfFiles(ctx context.Context, apis candidate.APIs, found []documents.Document) error {
	b := newBatch(ctx, t.Tools, apis, nil, found)
	for _, finding := range b.Findings {
		_, _ = fmt.Fprintln(t.Notes, finding)
	}
	if !b.Valid {
		return errors.New("the files are not valid")
	}
	var failures []error
	printed := 0
	for _, document := range b.ours {
		if document.Object.GetKind() != "HelmRelease" {
			continue
		}
		printed++
		if err := t.ofDocument(ctx, b, document); err != nil {
			failures = append(failures, fmt.Errorf("%s:%d: %s: %w", document.File, document.Line, manifest.Name(document.Object), err))
		}
	}
	if printed == 0 {
		return errors.New("the files hold no HelmRelease")
	}
	return errors.Join(failures...)
}

func (t Template) ofDocument(ctx context.Context, b *batch, document documents.Document) error {
	hr := &v1.HelmRelease{}
	if err := convert(document.Object, hr); err != nil {
		return err
	}
	request, err := requestOf(ctx, b.admission.Inputs, hr)
	if err != nil {
		return err
	}
	made, err := candidate.Pipeline{Pool: t.Tools.Pool, APIs: b.admission.APIs}.Make(ctx, request)
	if err != nil {
		return err
	}
	if made.Rendered != nil && made.Rendered.UsedLookup {
		_, _ = fmt.Fprintf(t.Notes, "warning: %s calls lookup, which finds nothing without a cluster\n", client.ObjectKeyFromObject(hr))
	}
	return t.print(made)
}

// OfStored renders the next revision of a stored release, with the user's rights for lookup.
func (t Template) OfStored(ctx context.Context, config *rest.Config, name string) error {
	objects, connectErr := Connect(config)
	target, clusterErr := cluster.New(config)
	if err := errors.Join(connectErr, clusterErr); err != nil {
		return err
	}
	hr := &v1.HelmRelease{}
	if err := objects.Get(ctx, client.ObjectKey{Namespace: t.Tools.Namespace, Name: name}, hr); err != nil {
		return err
	}
	t.Tools.Inputs.Objects, t.Tools.Inputs.Accounts = &files{Client: objects}, objects
	request, err := requestOf(ctx, &t.Tools.Inputs, hr)
	if err != nil {
		return err
	}
	history, err := record.List(ctx, target, hr.GetStorageNamespace(), hr.GetReleaseName())
	if err != nil {
		return err
	}
	options, prepare := release.OptionsOf(hr), release.PrepareOptions{SkipPlan: true}
	options.Values, options.Secrets, options.Vouched = request.Values, request.Secrets(), hr.Status.Vouched
	if deployed := history.Current().Deployed(); deployed != nil && !hr.GetResetValues() {
		prepare.KeepValuesOf = deployed.Revision
	}
	reader, err := release.OpenReader(target, options, history)
	if err != nil {
		return err
	}
	prepared, err := reader.Prepare(ctx, candidate.Pipeline{Pool: t.Tools.Pool, APIs: target}, request, prepare)
	if err != nil {
		return err
	}
	return t.print(prepared.Candidate)
}

// requestOf fetches the newest chart that a release allows, and composes its values.
func requestOf(ctx context.Context, resolver *inputs.Resolver, hr *v1.HelmRelease) (candidate.Request, error) {
	fresh := source.Freshness{MaxAge: time.Hour, Since: started}
	var chart source.Resolved
	located, problem := resolver.Locate(ctx, hr)
	if problem == nil {
		chart, problem = resolver.Fetch(ctx, located, fresh)
	}
	if problem != nil {
		return candidate.Request{}, problem.Field
	}
	values, problems := resolver.Values(ctx, hr, inputs.Supplies{Chart: chart.Chart, Files: chart.Files, Web: fresh, Insist: true})
	if len(problems) > 0 {
		return candidate.Request{}, errors.New(inputs.Describe(problems))
	}
	return candidate.Request{
		Release: hr, Chart: chart.Chart, Values: values.Map, Secrets: func() redact.Secrets { return values.Secrets },
		Revision: 1, Install: true, Since: started,
	}, nil
}

// print shows the values also of a chart that does not render, as they may be the cause.
func (t Template) print(made *candidate.Candidate) error {
	secrets := made.Secrets()
	text := fmt.Sprintf("# HelmRelease %s, chart %s %s\n", client.ObjectKeyFromObject(made.Release), made.Chart.Name, made.Chart.Version)
	switch {
	case t.Values && !t.Defaults:
		text = "---\n" + text + shownValues(made.Values, secrets)
	case made.Failure != nil:
		return made.Failure.Fields(made.Chart, secrets).ToAggregate()
	case t.Values:
		text = "---\n" + text + shownValues(made.Rendered.Values, secrets)
	default:
		text += manifest.Shown(made.Objects, secrets)
	}
	_, err := io.WriteString(t.Out, text)
	return err
}

func shownValues(values map[string]any, secrets redact.Secrets) string {
	text, _ := yaml.Marshal(secrets.FromValues(values)) // They were read from YAML.
	return string(text)
}

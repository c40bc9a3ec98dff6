package reconciler

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/decide"
	"github.com/helmward/helmward/internal/record"
	"github.com/helmward/helmward/internal/release"
	"github.com/helmward/helmward/internal/vouch"
)

// observeVouched adds to what the status vouches for: the records that are seen for the first time, and one that a
// person has vouched for. It is called with a history that was just read. The next write of the status keeps the result.
func (p *pass) observeVouched(ctx context.Context) error {
	f := &p.facts
	vouched := cmp.Or(f.Vouched, &v1.Vouched{})
	for _, stored := range vouch.StillUsable(f.History) {
		isAnnotated := f.OwnsRecords() && stored.Revision == vouch.Annotated(f.HelmRelease)
		if !f.SeesRecordsFirst() && !isAnnotated {
			continue
		}
		entry, err := p.entryFor(ctx, stored)
		if err != nil && !errors.Is(err, record.ErrCorrupt) {
			return err
		}
		if entry != nil {
			vouched = vouch.With(vouched, *entry, f.History)
		}
	}
	vouched.Adopting = f.SeesRecordsFirst() && !f.OwnsRecords() && vouch.HasRevisions(vouched)
	f.Vouched = vouched
	p.session.SetVouched(vouched)
	return nil
}

// entryFor returns the entry to add for a record that is seen first or is named by the annotation, or nil for none.
func (p *pass) entryFor(ctx context.Context, stored record.Record) (*v1.VouchedRevision, error) {
	f, open := p.facts, p.openSession
	if f.OwnsRecords() {
		// The first sight must not be put off for as long as a service account lacks its rights.
		open = p.openOwnSession
	}
	// Each record gets a session of its own, which holds it no longer than this call.
	session, err := open()
	if err != nil {
		return nil, err
	}
	digest, err := session.Digest(ctx, stored.Revision)
	if err != nil {
		return nil, err
	}
	_, unvouched := vouch.Check(f.Vouched, stored, digest)
	byPerson := unvouched != nil && f.Annotations[v1.VouchAnnotation] == vouch.Annotation(stored, digest)
	if !f.SeesRecordsFirst() && !byPerson {
		return nil, nil
	}
	if denied, err := p.deniesStored(ctx, session, stored); denied || err != nil {
		return nil, err
	}
	return &v1.VouchedRevision{Revision: stored.Revision, Digest: digest, Inputs: vouch.FoundInputs(f.HelmRelease, stored)}, nil
}

// deniesStored tells whether a policy denies a record that this HelmRelease is not known to have made. Otherwise a
// tenant could get round every policy by writing the record first, and the HelmRelease afterwards.
func (p *pass) deniesStored(ctx context.Context, session *release.Session, stored record.Record) (bool, error) {
	if p.facts.Vouched == nil && p.facts.HasReported(stored) {
		return false, nil
	}
	policies, err := p.policies.For(ctx, p.facts.HelmRelease)
	if err != nil || len(policies) == 0 {
		return false, err
	}
	subject, err := session.Subject(ctx, stored.Revision)
	if err != nil {
		return false, err
	}
	subject.Release = p.facts.HelmRelease
	denied := policies.Judge(ctx, subject).With(v1.PolicyDeny)
	if len(denied) > 0 && !p.previewing {
		message := fmt.Sprintf("nothing is run or applied from revision %d, whose origin is not known, as it violates %v", stored.Revision, denied)
		p.events().send(ctx, string(stored.UID), corev1.EventTypeWarning, v1.ReasonRecordChanged, message)
	}
	return len(denied) > 0, nil
}

// vouchForCandidate notes in the status what the next record will hold, before that is created.
func (p *pass) vouchForCandidate(ctx context.Context, session *release.Session, prepared *release.Prepared) error {
	number := session.History().LastRevision() + 1
	return p.vouchFor(ctx, session, v1.VouchedRevision{
		Revision: number, Digest: vouch.Digest(prepared.Content()),
		Inputs: vouch.NewInputs(p.facts.HelmRelease, number, prepared.KeptInputs),
	})
}

// vouchForCopy does the same for a decision that makes a revision from a stored one. If that is not vouched for or
// cannot be read, it notes nothing, and the action fails for the same reason.
func (p *pass) vouchForCopy(ctx context.Context, next decide.Decision) error {
	from := next.Revision
	if next.Action == decide.Rollback {
		from = next.Mark.RollbackTo
	}
	source, err := p.session.Vouched(ctx, from)
	if err != nil {
		return nil //nolint:nilerr // The action reports it.
	}
	entry := v1.VouchedRevision{Revision: p.session.History().LastRevision() + 1, Digest: source.Digest, Inputs: source.Inputs}
	return p.vouchFor(ctx, p.session, entry)
}

// vouchFor fails if the spec has changed since the decision. So the admission of every later edit sees the entry's inputs.
func (p *pass) vouchFor(ctx context.Context, session *release.Session, entry v1.VouchedRevision) error {
	hr := p.facts.HelmRelease
	status := *hr.Status.DeepCopy()
	status.Vouched = vouch.With(vouch.WithEnded(p.facts.Vouched, p.facts.History), entry, p.facts.History)
	if err := p.shardFence(p.key())(ctx); err != nil {
		return err
	}
	sameSpec := fmt.Sprintf(`{"op":"test","path":"/metadata/generation","value":%d}`, hr.Generation)
	if err := replaceStatus(ctx, p.client, hr, status, append(sameVouched(hr.Status.Vouched), sameSpec)...); err != nil {
		return err
	}
	p.state.written, p.facts.Vouched = hr.DeepCopy(), status.Vouched
	session.SetVouched(status.Vouched)
	return nil
}

// sameVouched returns JSON patch tests that fail if another entry has been added. A process that has just taken over may
// have an old status in its cache, and must not write that over the entry of a revision that is under way.
func sameVouched(vouched *v1.Vouched) []string {
	const test = `{"op":"test","path":"/status/vouched%s","value":%s}`
	switch {
	case vouched == nil:
		return []string{fmt.Sprintf(test, "", "null")}
	case len(vouched.Revisions) == 0:
		return []string{fmt.Sprintf(test, "/revisions", "null")}
	default:
		return []string{fmt.Sprintf(test, "/revisions/0/revision", fmt.Sprint(vouched.Revisions[0].Revision))}
	}
}

package reconciler

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/decide"
	"github.com/helmward/helmward/internal/policy"
	"github.com/helmward/helmward/internal/record"
	"github.com/helmward/helmward/internal/release"
	"github.com/helmward/helmward/internal/vouch"
)

// observeVouched adds to what the status vouches for: the records that are seen for the first time, and one that a
// person has vouched for. It is called with a history that was just read. The next write of the status keeps the result.
func (p *pass) observeVouched(ctx context.Context) error {
	f := &p.facts
	vouched := cmp.Or(f.Vouched, &v1.Vouched{})
	f.DeniedRecords, p.state.deniedRecords = nil, nil
	for _, stored := range vouch.StillUsable(f.History) {
		if !f.SeesRecordsFirst() && stored.Revision != f.AnnotatedRevision() {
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
	entry := &v1.VouchedRevision{Revision: stored.Revision, Digest: digest}
	if f.Vouched == nil && f.HasReported(stored) {
		entry.Inputs = vouch.InferredInputs(f.HelmRelease, stored)
		return entry, nil
	}
	denied, err := p.violationsOfStored(ctx, session, stored)
	if err != nil {
		return nil, err
	}
	if len(denied) > 0 {
		p.noteDenied(ctx, stored, denied)
		return nil, nil
	}
	entry.Inputs = vouch.UnknownInputs(f.HelmRelease, stored.Revision)
	return entry, nil
}

// violationsOfStored returns what policies deny of a record that this HelmRelease is not known to have made. Otherwise a
// tenant could get round every policy by writing the record first, and the HelmRelease afterwards.
func (p *pass) violationsOfStored(ctx context.Context, session *release.Session, stored record.Record) (policy.Violations, error) {
	policies, err := p.policies.For(ctx, p.facts.HelmRelease)
	if err != nil || len(policies) == 0 {
		return nil, err
	}
	subject, err := session.Subject(ctx, stored.Revision)
	if err != nil {
		return nil, err
	}
	subject.Release = p.facts.HelmRelease
	return policies.Judge(ctx, subject).With(v1.PolicyDeny), nil
}

// noteDenied keeps, for the status, why a record is not vouched for, and sends an event.
func (p *pass) noteDenied(ctx context.Context, stored record.Record, denied policy.Violations) {
	if p.state.deniedRecords == nil {
		p.state.deniedRecords = map[int]policy.Violations{}
	}
	p.state.deniedRecords[stored.Revision] = denied
	p.facts.DeniedRecords = p.state.deniedRecords
	if !p.previewing {
		message := fmt.Sprintf("nothing is run or applied from revision %d, whose origin is not known, as it violates %v", stored.Revision, denied)
		p.events().send(ctx, string(stored.UID), corev1.EventTypeWarning, v1.ReasonRecordChanged, message)
	}
}

// observeUnvouched finds out whether the deployed revision could be rolled back to, so that a person can vouch for it
// before that is needed. It reads only a record that the status has no entry for, and only once.
func (p *pass) observeUnvouched(ctx context.Context) {
	f, known := &p.facts, &p.state.foreignDigest
	deployed := f.History.Current().Deployed()
	if deployed == nil || !f.Owned() || f.Deleting() || f.Vouched == nil || vouch.Find(f.Vouched, deployed.Revision) != nil {
		return
	}
	if known.resourceVersion != deployed.ResourceVersion {
		// A record that cannot be read is reported by the action that needs it.
		session, err := p.openOwnSession()
		if err != nil {
			return
		}
		digest, err := session.Digest(ctx, deployed.Revision)
		if err != nil {
			return
		}
		known.resourceVersion, known.digest = deployed.ResourceVersion, digest
	}
	_, err := vouch.Check(f.Vouched, *deployed, known.digest)
	f.Unvouched = vouch.ErrorIn(err)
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

package source

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"
	"time"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/lru"
	"github.com/helmward/helmward/internal/signature"
	"github.com/helmward/helmward/internal/source/backend"
	"github.com/helmward/helmward/internal/source/cache"
	"github.com/helmward/helmward/internal/source/failure"
	"github.com/helmward/helmward/internal/source/versions"
)

// trustBudget bounds the key files whose parsed form is kept.
const trustBudget = 4 << 20

const maxRemembered = 4096

// verifier checks signatures, and caches what it has parsed and found.
type verifier struct {
	shared   *backend.Shared
	trusts   *lru.Cache[string, *signature.Trust]
	verdicts *cache.Cache[verdict]
	roots    *cache.Cache[*trustedRoot]
	// remembered has the checksum of what rememberEvidence last wrote under each key.
	remembered *lru.Cache[string, string]
}

// verdict has either a signer or a refusal.
type verdict struct {
	signer, refusal string
}

func newVerifier(ctx context.Context, shared *backend.Shared) *verifier {
	timeout := shared.Options.Timeout
	return &verifier{
		shared:     shared,
		remembered: lru.New[string, string](maxRemembered, nil),
		trusts:     lru.New[string, *signature.Trust](trustBudget, nil),
		verdicts:   cache.New[verdict](ctx, "verdict", timeout, shared.Contents, shared.Slots, nil),
		roots:      cache.New(ctx, "sigstore-root", timeout, shared.Lists, shared.Slots, (*trustedRoot).size),
	}
}

// Trust is like signature.NewTrust, but parses the same keys only once.
func (v *verifier) Trust(
	provider v1.SignatureProvider, files []signature.KeyFile, identities []v1.SignerIdentity,
) (*signature.Trust, error) {
	if known, ok := v.trusts.Get(signature.TrustID(provider, files, identities)); ok {
		return known, nil
	}
	trust, err := signature.NewTrust(provider, files, identities)
	if err == nil {
		size := cache.EntryOverhead
		for _, file := range files {
			size += len(file.Content)
		}
		v.trusts.Put(trust.ID, trust, int64(size))
	}
	return trust, err
}

// Verified is the result of Verify.
type Verified struct {
	Signer string
	// Outage is set if the source is unreachable, so that its last answer about signatures was used.
	Outage *Error
	Expiry
}

// Verify checks that what a request has resolved to is signed. It fails with Unverified if it is not. The Expiry is set
// with an error too.
func (v *verifier) Verify(
	ctx context.Context, request Request, resolved Resolved, trust *signature.Trust, fresh Freshness,
) (Verified, *Error) {
	fresh = fresh.NotBefore(request.PushedAt)
	gathered := resolved.Evidence(ctx, trust.Provider, fresh)
	verified, err := v.judge(ctx, gathered, trust, fresh)
	v.rememberEvidence(request, resolved, trust.Provider, gathered)
	if err == nil || err.Kind != Unverified || !gathered.HasValue {
		return verified, err
	}
	// A chart is signed a moment after it is pushed. So the source is asked again soon, and then ever more slowly.
	fresh.MaxAge = min(fresh.MaxAge, max(gathered.Ended.Sub(gathered.Value.Changed), time.Second))
	again := resolved.Evidence(ctx, trust.Provider, fresh)
	if again.Err != nil && again.Err.Kind == Pending {
		verified.Expiry = again.Expiry
		return verified, err
	}
	v.rememberEvidence(request, resolved, trust.Provider, again)
	return v.judge(ctx, again, trust, fresh)
}

func (v *verifier) judge(
	ctx context.Context, gathered cache.Result[*backend.Evidence], trust *signature.Trust, fresh Freshness,
) (Verified, *Error) {
	if !gathered.Usable() {
		return Verified{Expiry: gathered.Expiry}, gathered.Err
	}
	evidence, verified := gathered.Value, Verified{Outage: gathered.Err, Expiry: gathered.Expiry}
	root := cache.Result[*trustedRoot]{Value: &trustedRoot{}, HasValue: true}
	if trust.NeedsPublicRoot(&evidence.Evidence) {
		root = v.publicRoot(ctx, fresh)
	}
	judged := v.verdictOn(ctx, evidence, trust, cmp.Or(root.Value, &trustedRoot{}), fresh)
	switch {
	case judged.Err != nil:
		return Verified{Expiry: judged.Expiry}, judged.Err
	// A signature by a key needs no root.
	case judged.Value.signer == "" && !root.HasValue:
		return Verified{Expiry: root.Expiry}, root.Err
	case judged.Value.signer != "":
		verified.Signer = judged.Value.signer
		return verified, nil
	case gathered.Err != nil:
		return verified, failure.Newf(Unverified, PartURL,
			"%s; that is from an earlier answer, as %s", judged.Value.refusal, gathered.Err.Message)
	}
	return verified, failure.Newf(Unverified, PartURL, "%s", judged.Value.refusal)
}

// verdictOn verifies the same signatures with the same keys only once. The root may be empty.
func (v *verifier) verdictOn(
	ctx context.Context, evidence *backend.Evidence, trust *signature.Trust, root *trustedRoot, fresh Freshness,
) cache.Result[verdict] {
	return v.verdicts.Get(ctx, Freshness{MaxAge: time.Hour, Patience: fresh.Patience}, cache.Job[verdict]{
		Key:  fmt.Sprint("verdict ", evidence.Checksum, trust.ID, root.Checksum, trust.ExpiredKeys(time.Now())),
		What: "the check of a signature", Local: true, Immutable: true,
		Fetch: func(ctx context.Context, _ verdict) (found verdict, _ *Error) {
			err := cache.Holding(ctx, v.shared.Slots.Parsing, func() error {
				found = verifyWithRoot(ctx, &evidence.Evidence, trust, root.Content)
				return ctx.Err()
			})
			if err != nil {
				return found, failure.Newf(Unreachable, PartURL, "the signature was not checked: %v", err)
			}
			return found, nil
		},
	})
}

func verifyWithRoot(ctx context.Context, evidence *signature.Evidence, trust *signature.Trust, root []byte) (found verdict) {
	var err error
	if root != nil {
		if trust, err = trust.WithRoot(root); err != nil {
			return verdict{refusal: "what Sigstore's TUF repository has " + err.Error()}
		}
	}
	if found.signer, err = trust.Verify(ctx, evidence); err != nil {
		found.refusal = err.Error()
	}
	return found
}

// CheckListing fails if a packaged chart is not the one that its source lists it as. A signature covers the chart but not
// the listing, so an old version, or another chart by the same signer, could otherwise be served in its place.
func CheckListing(request Request, resolved Resolved) *Error {
	if request.Type == v1.SourceTypeGit {
		return nil
	}
	// A registry spells the + of a version as _.
	chart, listed := resolved.Chart, strings.ReplaceAll(cmp.Or(request.Ref, resolved.Revision), "_", "+")
	listsVersion := request.Ref == "" || versions.IsExact(listed)
	if chart.Name == path.Base(request.Name) && (!listsVersion || versions.Names(listed, chart.Version)) {
		return nil
	}
	return failure.Newf(Unverified, PartVersion,
		"looked for a signature of %s %s; found one of %s %s, which the source offers in its place",
		request.Name, listed, chart.Name, chart.Version)
}

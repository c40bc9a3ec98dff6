package source

import (
	"cmp"
	"context"
	"path"
	"time"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/lru"
	"github.com/helmward/helmward/internal/signature"
	"github.com/helmward/helmward/internal/source/backend"
	"github.com/helmward/helmward/internal/source/cache"
	"github.com/helmward/helmward/internal/source/failure"
	"github.com/helmward/helmward/internal/source/versions"
)

const (
	// trustBudget bounds the key files whose parsed form is kept.
	trustBudget = 4 << 20
	// verdictAge is how long a verdict stands for the same signatures and keys. A PGP key may expire meanwhile.
	verdictAge = 10 * time.Minute
)

// verifier checks signatures, and caches what it has parsed and found.
type verifier struct {
	shared   *backend.Shared
	trusts   *lru.Cache[string, *signature.Trust]
	verdicts *cache.Cache[verdict]
	roots    *cache.Cache[*trustedRoot]
}

// verdict has either a signer or a refusal.
type verdict struct {
	signer, refusal string
}

func newVerifier(ctx context.Context, shared *backend.Shared) *verifier {
	timeout := shared.Options.Timeout
	return &verifier{
		shared:   shared,
		trusts:   lru.New[string, *signature.Trust](trustBudget, nil),
		verdicts: cache.New[verdict](ctx, "verdict", timeout, shared.Contents, shared.Slots, nil),
		roots:    cache.New(ctx, "sigstore-root", timeout, shared.Lists, shared.Slots, (*trustedRoot).size),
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
	return v.judge(ctx, again, trust, fresh)
}

func (v *verifier) judge(
	ctx context.Context, gathered cache.Result[*backend.Evidence], trust *signature.Trust, fresh Freshness,
) (Verified, *Error) {
	if !gathered.Usable() {
		return Verified{Expiry: gathered.Expiry}, gathered.Err
	}
	evidence, verified := gathered.Value, Verified{Outage: gathered.Err, Expiry: gathered.Expiry}
	root := &trustedRoot{}
	if trust.NeedsPublicRoot(&evidence.Evidence) {
		fetched := v.publicRoot(ctx, fresh)
		if !fetched.HasValue {
			return Verified{Expiry: fetched.Expiry}, fetched.Err
		}
		root = fetched.Value
	}
	judged := v.verdicts.Get(ctx, Freshness{MaxAge: verdictAge}, cache.Job[verdict]{
		Key:   "verdict " + evidence.Checksum + trust.ID + root.Checksum,
		What:  "the check of a signature",
		Local: true,
		Fetch: func(ctx context.Context, _ verdict) (found verdict, _ *Error) {
			err := cache.Holding(ctx, v.shared.Slots.Parsing, func() error {
				found = verdictOn(&evidence.Evidence, trust, root.Content)
				return nil
			})
			if err != nil {
				return found, failure.Newf(Unreachable, PartURL, "the signature was not checked: %v", err)
			}
			return found, nil
		},
	})
	switch {
	case judged.Err != nil:
		return Verified{Expiry: judged.Expiry}, judged.Err
	case judged.Value.signer != "":
		verified.Signer = judged.Value.signer
		return verified, nil
	case gathered.Err != nil:
		return verified, failure.Newf(Unverified, PartURL,
			"%s; that is from an earlier answer, as %s", judged.Value.refusal, gathered.Err.Message)
	}
	return verified, failure.Newf(Unverified, PartURL, "%s", judged.Value.refusal)
}

// verdictOn verifies with a trusted root, unless that is nil.
func verdictOn(evidence *signature.Evidence, trust *signature.Trust, root []byte) (found verdict) {
	var err error
	if root != nil {
		if trust, err = trust.WithRoot(root); err != nil {
			return verdict{refusal: "what Sigstore's TUF repository has " + err.Error()}
		}
	}
	if found.signer, err = trust.Verify(evidence); err != nil {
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
	chart, listed := resolved.Chart, cmp.Or(request.Ref, resolved.Revision)
	listsVersion := request.Ref == "" || versions.IsExact(request.Ref)
	if chart.Name == path.Base(request.Name) && (!listsVersion || versions.Names(listed, chart.Version)) {
		return nil
	}
	return failure.Newf(Unverified, PartVersion,
		"looked for a signature of %s %s; found one of %s %s, which the source offers in its place",
		request.Name, listed, chart.Name, chart.Version)
}

// receiptKey names the file which says that a chart from a location has been verified with a Trust.
func receiptKey(location Location, chartDigest string, trust *signature.Trust) string {
	return location.CacheKey("verified", chartDigest, trust.ID)
}

// NoteVerified records on disk whether a chart has passed its last check with a Trust. See WasVerified.
func (v *verifier) NoteVerified(location Location, chartDigest string, trust *signature.Trust, passed bool) {
	switch key := receiptKey(location, chartDigest, trust); {
	case !passed:
		v.shared.Disk.Remove(key)
	case !v.shared.Disk.Has(key):
		v.shared.Disk.Write(key, nil)
	}
}

// WasVerified reports whether a chart has passed its last check with a Trust. It is for a chart that its source no longer
// offers, and whose signatures can therefore not be fetched.
func (v *verifier) WasVerified(location Location, chartDigest string, trust *signature.Trust) bool {
	return v.shared.Disk.Has(receiptKey(location, chartDigest, trust))
}

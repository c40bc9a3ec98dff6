package backend

import (
	"context"
	"encoding/json"
	"time"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/signature"
	"github.com/helmward/helmward/internal/source/cache"
	"github.com/helmward/helmward/internal/source/failure"
)

// MaxSignatureSize bounds one provenance file, one payload or bundle of cosign, and one signed Git object.
const MaxSignatureSize = 256 << 10

// GatherEvidence gets the signatures of one kind that a source has for the very content that was resolved. Nothing is
// fetched unless it is called.
type GatherEvidence func(context.Context, v1.SignatureProvider, cache.Freshness) cache.Result[*Evidence]

// Evidence is the signatures of some content, as the caches hold them.
type Evidence struct {
	signature.Evidence
	// Checksum covers the signatures and what they must sign. Changed is when that was first seen.
	Checksum string    `json:"checksum"`
	Changed  time.Time `json:"changed"`
}

func (e *Evidence) size() (total int64) {
	const perSignature = 200
	for _, one := range e.Signatures {
		total += perSignature + int64(len(one.Content))
		for _, text := range one.Annotations {
			total += int64(len(text))
		}
	}
	return total
}

// Gather runs a job that fetches evidence. That there is no signature is a result like any other, and replaces an earlier
// one. The key must cover the content that is signed.
func (s *Shared) Gather(ctx context.Context, fresh cache.Freshness, job cache.Job[*signature.Evidence]) cache.Result[*Evidence] {
	return s.evidence.Get(ctx, fresh, cache.Persist(s.Disk, cache.Job[*Evidence]{
		Key: job.Key, What: job.What, Immutable: job.Immutable, Indirect: job.Indirect,
		Fetch: func(ctx context.Context, previous *Evidence) (*Evidence, *failure.Error) {
			var known *signature.Evidence
			if previous != nil {
				known = &previous.Evidence
			}
			found, err := job.Fetch(ctx, known)
			if err != nil {
				return nil, err
			}
			encoded, _ := json.Marshal(found) // It has only strings and bytes.
			checksum := cache.Checksum(encoded)
			if previous != nil && previous.Checksum == checksum {
				return previous, nil
			}
			return &Evidence{Evidence: *found, Checksum: checksum, Changed: time.Now()}, nil
		},
	}))
}

// NoEvidence is the result for a kind of signature that a source cannot have.
func NoEvidence(provider v1.SignatureProvider, source, instead string) cache.Result[*Evidence] {
	return cache.Result[*Evidence]{Err: failure.Newf(failure.Unverified, failure.PartURL,
		"%s has no signatures of the provider %s, only of %s", source, provider, instead)}
}

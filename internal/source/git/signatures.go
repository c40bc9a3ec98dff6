package git

import (
	"context"
	"errors"
	"fmt"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/signature"
	"github.com/helmward/helmward/internal/source/backend"
	"github.com/helmward/helmward/internal/source/cache"
	"github.com/helmward/helmward/internal/source/failure"
	"github.com/helmward/helmward/internal/source/git/pack"
)

// evidence returns a function that reads the objects whose signatures count for a selection: its commit and its tags.
func (r repository) evidence(listed *listedRefs, selected selection) backend.GatherEvidence {
	return func(ctx context.Context, provider v1.SignatureProvider, fresh cache.Freshness) cache.Result[*backend.Evidence] {
		if provider != v1.SignatureGit {
			return backend.NoEvidence(provider, "a Git repository", "git")
		}
		commit, tags := selected.commit, listed.annotatedTags(selected)
		parts := []string{"signatures", commit}
		for _, tag := range tags {
			parts = append(parts, tag, listed.Tips[pack.TagPrefix+tag].Object)
		}
		return r.shared.Gather(ctx, fresh, cache.Job[*signature.Evidence]{
			Key: r.location.CacheKey(parts...), What: r.what, Immutable: true, Indirect: true,
			Fetch: func(ctx context.Context, _ *signature.Evidence) (*signature.Evidence, *failure.Error) {
				found, cause := r.readSignedObjects(ctx, listed, commit, tags, inBackground(fresh))
				if errors.Is(cause, pack.ErrTooLarge) {
					return nil, failure.Newf(failure.Unverified, failure.PartRef,
						"the commit %.7s or its tag is larger than %s", commit, failure.Size(backend.MaxSignatureSize))
				}
				return found, r.folderFailure(".", commit, cause)
			},
		})
	}
}

func (r repository) readSignedObjects(
	ctx context.Context, listed *listedRefs, commit string, tags []string, fresh cache.Freshness,
) (*signature.Evidence, error) {
	// read gets an object from the pack that was fetched for another, or for itself.
	read := func(object, fetchedFor string) (content []byte, err error) {
		err = r.withPack(ctx, listed, fetchedFor, fresh, func(file *cache.File) (err error) {
			content, err = pack.ReadObject(ctx, file, file.Size, object, backend.MaxSignatureSize)
			return err
		})
		return content, err
	}
	content, err := read(commit, commit)
	if err != nil {
		return nil, err
	}
	evidence := &signature.Evidence{
		Digests: []string{commit}, LookedAt: fmt.Sprintf("at the commit %.7s", commit),
		Signatures: []signature.Signature{{Format: signature.Commit, Content: content}},
	}
	for _, tag := range tags {
		object := listed.Tips[pack.TagPrefix+tag].Object
		content, err := read(object, commit)
		if errors.Is(err, pack.ErrNoObject) {
			// The tag was made after the commit had been fetched.
			content, err = read(object, object)
			r.shared.Disk.Remove(r.packKey(object))
		}
		if err != nil {
			return nil, err
		}
		evidence.Signatures = append(evidence.Signatures, signature.Signature{Format: signature.Tag, FoundIn: tag, Content: content})
	}
	return evidence, nil
}

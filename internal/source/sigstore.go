package source

import (
	"cmp"
	"context"
	"time"

	"github.com/sigstore/sigstore-go/pkg/tuf"
	"github.com/theupdateframework/go-tuf/v2/metadata"

	"github.com/helmward/helmward/internal/source/address"
	"github.com/helmward/helmward/internal/source/cache"
	"github.com/helmward/helmward/internal/source/failure"
	"github.com/helmward/helmward/internal/source/transport"
)

// rootAge is how often Sigstore's trusted root is fetched. Its keys are announced long before they are used.
const rootAge = 24 * time.Hour

// trustedRoot is a trusted_root.json. The disk cache stores it as JSON.
type trustedRoot struct {
	Content  []byte `json:"content"`
	Checksum string `json:"checksum"`
}

func (r *trustedRoot) size() int64 { return int64(len(r.Content)) }

// publicRoot gets the trusted root by TUF, which checks it against the keys that are built in.
func (v *verifier) publicRoot(ctx context.Context, fresh Freshness) cache.Result[*trustedRoot] {
	options := tuf.DefaultOptions().WithDisableLocalCache()
	options.RepositoryBaseURL = cmp.Or(v.shared.Options.SigstoreMirror, options.RepositoryBaseURL)
	if own := v.shared.Options.SigstoreRoot; own != nil {
		options.Root = own
	}
	mirror := address.Redact(options.RepositoryBaseURL)
	job := cache.Job[*trustedRoot]{
		Key:  Location{}.CacheKey("trusted root", options.RepositoryBaseURL, string(options.Root)),
		What: "Sigstore's trusted root",
		Fetch: func(ctx context.Context, _ *trustedRoot) (*trustedRoot, *Error) {
			client, err := tuf.New(options.WithFetcher(v.tufFetcher(ctx)))
			var content []byte
			if err == nil {
				content, err = client.GetTarget("trusted_root.json")
			}
			if err != nil {
				return nil, failure.Newf(Unreachable, PartURL, "identities need Sigstore's trusted root, which cannot be had from "+
					"%s: %v; put a trusted_root.json among the keys, or set --sigstore-mirror", mirror, err)
			}
			return &trustedRoot{Content: content, Checksum: cache.Checksum(content)}, nil
		},
	}
	return v.roots.Get(ctx, Freshness{MaxAge: rootAge, Patience: fresh.Patience}, cache.Persist(v.shared.Disk, job))
}

// downloadFunc is the kind of fetcher that the TUF client takes.
type downloadFunc func(url string, maxSize int64) ([]byte, error)

func (f downloadFunc) DownloadFile(url string, maxSize int64, _ time.Duration) ([]byte, error) {
	return f(url, maxSize)
}

// tufFetcher downloads as every source does: through the guard on addresses, and until the fetch times out.
func (v *verifier) tufFetcher(ctx context.Context) downloadFunc {
	return func(url string, maxSize int64) ([]byte, error) {
		target, err := address.ParseHTTP(url)
		if err != nil {
			return nil, err
		}
		download := transport.Download{URL: target, Limit: failure.Limit{Bytes: maxSize, Flag: "the limit of TUF"}}
		switch got, err := download.Do(ctx, v.shared.Pool.Client(transport.ClientOptions{Origin: target})); {
		case err == nil:
			return got.Content, nil
		case err.Status != 0:
			// The client learns from the status that there is no newer root.
			return nil, &metadata.ErrDownloadHTTP{StatusCode: err.Status, URL: address.Redact(url)}
		default:
			return nil, err
		}
	}
}

package source

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"

	"github.com/helmward/helmward/internal/charts"
)

// archives keeps packaged charts: loaded in memory, and packed on disk under their name and version.
type archives struct {
	options Options
	disk    *disk
	loaded  *table[archive]
}

type archive struct {
	chart *charts.Chart
	etag  string
	// checksum is that of the packed bytes.
	checksum string
}

func checksum(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

// load unpacks an archive that what names.
func (a *archives) load(what string, content []byte) (*charts.Chart, *Error) {
	chart, err := charts.Load(content, a.options.MaxUnpackedSize)
	switch {
	case errors.Is(err, charts.ErrTooLarge):
		return nil, failure(BadChart, PartVersion, "%s unpacks to more than %s (--max-unpacked-size)", what, bytesText(a.options.MaxUnpackedSize))
	case err != nil:
		return nil, failure(BadChart, PartVersion, "%s is not a valid chart: %v", what, err)
	}
	return chart, nil
}

// fromDisk returns a stored archive, if there is one with this checksum. An empty checksum takes any.
func (a *archives) fromDisk(key, sum string) (archive, bool) {
	content := a.disk.read(key)
	found := checksum(content)
	if content == nil || (sum != "" && sum != found) {
		return archive{}, false
	}
	chart, err := a.load(key, content)
	return archive{chart: chart, checksum: found}, err == nil
}

func (a *archives) remembered(ctx context.Context, key string) *charts.Chart {
	return a.loaded.get(ctx, Freshness{MaxAge: longestRetry}, job[archive]{
		key: "remembered " + key, local: true,
		fetch: func(context.Context, archive) (archive, *Error) {
			if found, ok := a.fromDisk(key, ""); ok {
				return found, nil
			}
			return archive{}, failure(NotFound, PartVersion, "not in the cache")
		},
	}).value.chart
}

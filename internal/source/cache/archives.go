package cache

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"time"

	"github.com/helmward/helmward/internal/charts"
	"github.com/helmward/helmward/internal/source/failure"
)

// Archives caches packaged charts. It keeps them loaded in memory, and as .tgz files on disk.
type Archives struct {
	*Cache[Archive]
	disk            *Disk
	maxUnpackedSize int64
}

// Archive is a loaded chart.
type Archive struct {
	Chart *charts.Chart
	ETag  string
	// Checksum is that of the .tgz file.
	Checksum string
}

// NewArchives returns a cache that refuses charts which unpack to more than maxUnpackedSize bytes.
func NewArchives(
	background context.Context, timeout time.Duration, memory *Memory, slots *Slots, disk *Disk, maxUnpackedSize int64,
) *Archives {
	size := func(a Archive) int64 { return a.Chart.Size }
	return &Archives{
		Cache:           New(background, "archive", timeout, memory, slots, size),
		disk:            disk,
		maxUnpackedSize: maxUnpackedSize,
	}
}

// Checksum returns the SHA-256 of content in hexadecimal.
func Checksum(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

// LoadAndStore unpacks a .tgz file, and stores it on disk if it is a valid chart. what names it in messages.
func (a *Archives) LoadAndStore(ctx context.Context, key, what string, file *Spool) (*charts.Chart, *failure.Error) {
	var chart *charts.Chart
	var invalid error
	err := Holding(ctx, a.slots.Parsing, func() error {
		content, err := file.Bytes()
		if err != nil {
			return err
		}
		chart, invalid = charts.Load(content, a.maxUnpackedSize)
		if invalid == nil {
			a.disk.Write(key, content)
		}
		return nil
	})
	switch {
	case err != nil:
		return nil, failure.Newf(failure.Unreachable, failure.PartURL, "%s could not be unpacked: %v", what, err)
	case errors.Is(invalid, charts.ErrTooLarge):
		return nil, failure.Newf(failure.BadChart, failure.PartVersion,
			"%s unpacks to more than %s (--max-unpacked-size)", what, failure.Size(a.maxUnpackedSize))
	case invalid != nil:
		return nil, failure.Newf(failure.BadChart, failure.PartVersion, "%s is not a valid chart: %v", what, invalid)
	}
	return chart, nil
}

// FromDisk returns the archive that is stored under a key, if it has this checksum. An empty checksum matches all.
// The caller must hold a slot to parse, as a job's Restore does.
func (a *Archives) FromDisk(key, checksum string) (Archive, bool) {
	content := a.disk.Read(key)
	actual := Checksum(content)
	if content == nil || (checksum != "" && checksum != actual) {
		return Archive{}, false
	}
	chart, err := charts.Load(content, a.maxUnpackedSize)
	if err != nil {
		return Archive{}, false
	}
	return Archive{Chart: chart, Checksum: actual}, true
}

// Remembered returns the chart that is stored on disk under a key, or nil. It contacts no source.
func (a *Archives) Remembered(ctx context.Context, key string) *charts.Chart {
	return a.Get(ctx, Freshness{MaxAge: LongestRetry}, Job[Archive]{
		Key:   "remembered " + key,
		Local: true,
		Fetch: func(ctx context.Context, _ Archive) (found Archive, _ *failure.Error) {
			if a.disk.Touch(key) {
				// The wait fails only when the process ends.
				_ = Holding(ctx, a.slots.Parsing, func() error {
					found, _ = a.FromDisk(key, "")
					return nil
				})
			}
			if found.Chart == nil {
				return found, failure.Newf(failure.NotFound, failure.PartVersion, "not in the cache")
			}
			return found, nil
		},
	}).Value.Chart
}

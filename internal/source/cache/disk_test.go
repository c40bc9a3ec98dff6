package cache

import (
	"context"
	"io"
	"testing"

	"github.com/helmward/helmward/internal/source/failure"
)

func TestAListTooLargeToStoreIsStillUsed(t *testing.T) {
	disk, err := OpenDisk(t.Context(), t.TempDir(), 2*maxPersistedSize, 0)
	if err != nil {
		t.Fatal(err)
	}
	// Each value is the number of bytes that it takes on disk.
	encode := func(size *int, to io.Writer) error {
		_, err := to.Write(make([]byte, *size))
		return err
	}
	for key, size := range map[string]int{"small": 1, "large": maxPersistedSize + 1} {
		fetch := func(context.Context, *int) (*int, *failure.Error) { return &size, nil }
		job := PersistWith(disk, Job[*int]{Key: key, Fetch: fetch}, encode)
		if fetched, err := job.Fetch(t.Context(), nil); err != nil || fetched != &size {
			t.Errorf("the %s list was not returned: %v", key, err)
		}
	}
	if !disk.Has("small") || disk.Has("large") {
		t.Errorf("the small list is stored: %t; the large one: %t", disk.Has("small"), disk.Has("large"))
	}
}

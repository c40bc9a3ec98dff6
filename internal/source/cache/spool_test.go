package cache

import (
	"io"
	"os"
	"testing"
)

func openDisk(t *testing.T, spoolBudget int64) *Disk {
	t.Helper()
	disk, err := OpenDisk(t.Context(), t.TempDir(), 1<<20, spoolBudget)
	if err != nil {
		t.Fatal(err)
	}
	return disk
}

func TestASpoolKeepsWhatItsFileDoesNotTake(t *testing.T) {
	s := openDisk(t, 1<<20).NewSpool(t.Context())
	defer s.Discard()
	_, _ = io.WriteString(s, "filed ")
	readOnly, err := os.Open(s.file.Name())
	if err != nil {
		t.Fatal(err)
	}
	_ = s.file.Close()
	s.file = readOnly
	_, _ = io.WriteString(s, "and not")
	for range 2 {
		if got, err := io.ReadAll(s.Open()); err != nil || string(got) != "filed and not" {
			t.Errorf("got %q, %v", got, err)
		}
	}
}

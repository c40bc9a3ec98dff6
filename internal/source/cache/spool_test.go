package cache

import (
	"io"
	"os"
	"strings"
	"testing"

	"github.com/helmward/helmward/internal/fair"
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

func TestFullSpoolsRefuseOnlyTheTenantThatFilledThem(t *testing.T) {
	disk := openDisk(t, 800)
	write := func(tenant string, size int) (*Spool, error) {
		s := disk.NewSpool(fair.WithTenant(t.Context(), tenant))
		_, err := s.Write(make([]byte, size))
		return s, err
	}
	first, err := write("noisy", 800)
	if err != nil {
		t.Fatal(err)
	}
	refused, err := write("noisy", 1)
	if err == nil || !strings.Contains(err.Error(), "together larger than 800") {
		t.Errorf("past the limit: got %v", err)
	}
	other, err := write("quiet", 100)
	if err != nil {
		t.Errorf("another tenant: got %v", err)
	}
	for _, s := range []*Spool{first, refused, other} {
		s.Discard()
	}
	if disk.spooled.total != 0 || len(disk.spooled.held) != 0 {
		t.Errorf("%v is still held", disk.spooled.held)
	}
}

func TestSpoolsWithoutAFolderAreBoundedInMemory(t *testing.T) {
	disk := openDisk(t, 1<<20)
	disk.dir, disk.spooledInMemory = os.DevNull, NewQuota(100)
	s := disk.NewSpool(t.Context())
	if _, err := s.Write(make([]byte, 100)); err != nil {
		t.Fatal(err)
	}
	if _, err := s.Write([]byte{0}); err == nil || !strings.Contains(err.Error(), "--cache-dir") {
		t.Errorf("got %v", err)
	}
	s.Discard()
	if disk.spooled.total != 0 || disk.spooledInMemory.total != 0 {
		t.Errorf("%d and %d bytes are still held", disk.spooled.total, disk.spooledInMemory.total)
	}
}

package cache

import (
	"io"
	"os"
	"testing"
)

func TestASpoolKeepsWhatItsFileDoesNotTake(t *testing.T) {
	s := (&Disk{dir: t.TempDir()}).NewSpool()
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

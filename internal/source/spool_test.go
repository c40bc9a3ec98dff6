package source

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/helmward/helmward/test/chartrepo"
)

func TestASpoolKeepsWhatItsFileDoesNotTake(t *testing.T) {
	s := (&disk{dir: t.TempDir()}).spool()
	defer s.discard()
	_, _ = io.WriteString(s, "filed ")
	readOnly, err := os.Open(s.file.Name())
	if err != nil {
		t.Fatal(err)
	}
	_, s.file = s.file.Close(), readOnly
	_, _ = io.WriteString(s, "and not")
	for range 2 {
		if got, err := io.ReadAll(s.open()); err != nil || string(got) != "filed and not" {
			t.Errorf("got %q, %v", got, err)
		}
	}
}

func TestAnIndexIsReadWithoutACacheFolder(t *testing.T) {
	repo, options := serve(t, nil, "1.0.0"), roomy(t)
	sources, folder := start(t, options), filepath.Join(options.CacheDir, "files")
	if err := os.Remove(folder); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(folder, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	sources.resolves(ask(repo.URL, ""), cached, "1.0.0")
}

func TestNoSpoolIsLeftBehind(t *testing.T) {
	repo, options := serve(t, nil, "1.0.0"), roomy(t)
	sources := start(t, options)
	for _, answer := range []chartrepo.Interceptor{nil, nil, withIndex("<html>"), withIndex(strings.Repeat("#", 2<<20))} {
		repo.Intercept(answer)
		_, _ = sources.Resolve(t.Context(), ask(repo.URL, ""), anew)
		if left, _ := filepath.Glob(filepath.Join(options.CacheDir, "files", partial+"*")); len(left) > 0 {
			t.Fatalf("the folder has %s", left)
		}
	}
}

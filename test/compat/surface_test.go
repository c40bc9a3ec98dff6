package compat

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestBroken(t *testing.T) {
	for why, c := range map[string]struct {
		released, today Surface
		want            []string
	}{
		"the same surface breaks nothing": {
			released: Surface{"command a", "flag a --b: int"}, today: Surface{"flag a --b: int", "command a"},
		},
		"an addition breaks nothing": {
			released: Surface{"command a"}, today: Surface{"command a", "command b"},
		},
		"each removal is reported": {
			released: Surface{"command a", "command b", "flag b --c: int"}, today: Surface{"command a"},
			want: []string{"command b is gone", "flag b --c is gone"},
		},
		"a longer name does not stand in for the one that it begins with": {
			released: Surface{"key helmward.io/sync"}, today: Surface{"key helmward.io/sync-at"},
			want: []string{"key helmward.io/sync is gone"},
		},
		"a changed type is reported with both types": {
			released: Surface{"flag a --b: int"}, today: Surface{"flag a --b: duration"},
			want: []string{"flag a --b was int, and is duration"},
		},
		"a shorthand may not pass to another flag": {
			released: Surface{"flag a -n: --namespace"}, today: Surface{"flag a -n: --name"},
			want: []string{"flag a -n was --namespace, and is --name"},
		},
		"a name that was promised alone may have any type": {
			released: Surface{"go p.F"}, today: Surface{"go p.F: func()"},
		},
		"a type that callers could name may not become one that they cannot": {
			released: Surface{"go p.F: func()"}, today: Surface{"go p.F"},
			want: []string{"go p.F was func(), and has a type that no other module can name"},
		},
	} {
		t.Run(why, func(t *testing.T) {
			if got := Broken(c.released, c.today); !slices.Equal(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestCheck(t *testing.T) {
	path := filepath.Join(folderWith(t, map[string]string{"released": "command a\nroute b\n"}), "released")
	for why, c := range map[string]struct {
		today Surface
		kind  Kind
		want  string
	}{
		"other kinds are left to the test that reads them": {Surface{"command a"}, Command, ""},
		"a reader that finds nothing fails":                {nil, Command, "command a is gone"},
		"a kind that the file lacks cannot pass unchecked": {Surface{"metric c"}, Metric, "nothing would be checked"},
	} {
		t.Run(why, func(t *testing.T) {
			err := Check(path, c.today, c.kind)
			if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}

func TestRecord(t *testing.T) {
	const before = "command b\nroute c\n"
	for why, c := range map[string]struct {
		today Surface
		want  string
		fails bool
	}{
		"additions are sorted in once, and other kinds are kept": {
			today: Surface{"command b", "command a", "command a"}, want: "command a\ncommand b\nroute c\n",
		},
		"recording cannot approve a removal": {today: Surface{"command a"}, want: before, fails: true},
	} {
		t.Run(why, func(t *testing.T) {
			path := filepath.Join(folderWith(t, map[string]string{"released": before}), "released")
			if err := Record(path, c.today, Command); (err != nil) != c.fails {
				t.Errorf("got the error %v", err)
			}
			if got, err := os.ReadFile(path); err != nil || string(got) != c.want {
				t.Errorf("got %q, %v; want %q", got, err, c.want)
			}
		})
	}
}

func folderWith(t *testing.T, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	for name, content := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

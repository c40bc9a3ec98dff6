package record

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/release"

	"github.com/helmward/helmward/test/allocated"
)

// readStrictly takes one gzip member, as not every tool that reads Helm's Secrets knows of more.
func readStrictly(t *testing.T, encoded []byte) *release.Release {
	t.Helper()
	packed, err := base64.StdEncoding.DecodeString(string(encoded))
	if err != nil {
		t.Fatal(err)
	}
	left := bytes.NewReader(packed)
	member, err := gzip.NewReader(left)
	if err != nil {
		t.Fatal(err)
	}
	member.Multistream(false)
	plain, err := io.ReadAll(member)
	if err != nil || left.Len() > 0 {
		t.Fatalf("%v, with %d bytes left", err, left.Len())
	}
	var read release.Release
	if err := json.Unmarshal(plain, &read); err != nil {
		t.Fatal(err)
	}
	return &read
}

func noise(random *rand.Rand, size int) []byte {
	content := make([]byte, size)
	for i := range content {
		content[i] = byte(random.Uint32())
	}
	return content
}

func TestRecordsReadBackWhateverWasWrittenBefore(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	contents := [][]byte{[]byte("a"), []byte("ab"), bytes.Repeat([]byte("{{ .Values }}\n"), 9000), noise(random, 70_000)}
	files := func() (some []*chart.File) {
		for range random.IntN(3) {
			some = append(some, &chart.File{Name: []string{"a", `"}é`}[random.IntN(2)], Data: contents[random.IntN(len(contents))]})
		}
		return some
	}
	for i := range 50 {
		written := &release.Release{
			Name: "web", Version: i, Info: &release.Info{Status: Deployed}, Manifest: strings.Repeat("kind: <A>\n", random.IntN(9000)),
			Config: map[string]any{"chart": map[string]any{"files": "given"}},
			Chart: &chart.Chart{
				Metadata: &chart.Metadata{Name: "app"}, Values: map[string]any{"round": float64(i)}, Lock: &chart.Lock{Digest: "locked"},
				Templates: files(), Files: files(), Schema: [][]byte{nil, contents[0]}[random.IntN(2)],
			},
		}
		encoded, err := encode(content{Release: written})
		if err != nil {
			t.Fatal(err)
		}
		own, err := decode(encoded)
		if err != nil || !reflect.DeepEqual(own.Release, written) || !reflect.DeepEqual(readStrictly(t, encoded), written) {
			t.Fatalf("revision %d reads back as another: %v", i, err)
		}
	}
}

func TestARecordFitsIfHelmsWould(t *testing.T) {
	// Only the hardest compression gets text of four letters to two bits each.
	random := rand.New(rand.NewPCG(2, 2))
	manifest := noise(random, 2_650_000)
	for i := range manifest {
		manifest[i] = "acgt"[manifest[i]%4]
	}
	written := &release.Release{Info: &release.Info{}, Chart: &chart.Chart{Metadata: &chart.Metadata{}}, Manifest: string(manifest)}
	if fits(len(packFast(manifest))) {
		t.Fatal("it fits with light compression, and so tests nothing")
	}
	encoded, err := encode(content{Release: written})
	if err != nil || readStrictly(t, encoded).Manifest != written.Manifest {
		t.Errorf("got %v", err)
	}
}

func TestARecordThatUnpacksTooFarIsNeitherWrittenNorRead(t *testing.T) {
	aliases := "a: &a " + strings.Repeat("x", 10_000) + "\nb: [" + strings.Repeat("*a,", 1000) + "]"
	for name, inflate := range map[string]func(*release.Release){
		"a long text":  func(r *release.Release) { r.Info.Notes = strings.Repeat("x", maxUnpacked) },
		"dense values": func(r *release.Release) { r.Config = map[string]any{"a": make([]struct{}, maxNodes)} },
		"aliases in hooks that are each small enough": func(r *release.Release) {
			r.Hooks = slices.Repeat([]*release.Hook{{Manifest: aliases}}, 7)
		},
		"the same in crds/": func(r *release.Release) {
			r.Chart.Files = slices.Repeat([]*chart.File{{Name: "crds/a.yaml", Data: []byte(aliases)}}, 7)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := &release.Release{Info: &release.Info{}, Chart: &chart.Chart{Metadata: &chart.Metadata{}}}
			inflate(r)
			if _, err := encode(content{Release: r}); !errors.Is(err, ErrTooLarge) || !errors.Is(CheckSize(r), ErrTooLarge) {
				t.Errorf("writing: %v; checking: %v", err, CheckSize(r))
			}
			plain, err := json.Marshal(r)
			if err != nil {
				t.Fatal(err)
			}
			forged := base64.StdEncoding.AppendEncode(nil, packFast(plain))
			// io.ReadAll allocates two and a half times what it reads, and twice that under the race detector.
			allocated.AtMost(t, uint64(6*len(plain)+8<<20), func() {
				if _, err := decode(forged); !errors.Is(err, ErrTooLarge) {
					t.Errorf("reading: %v", err)
				}
			})
		})
	}
}

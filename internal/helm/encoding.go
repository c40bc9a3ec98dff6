package helm

import (
	"bytes"
	stdgzip "compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/release"
	corev1 "k8s.io/api/core/v1"

	"github.com/helmward/helmward/internal/lru"
)

const (
	// maxRecordSize bounds what a Secret of 1 MiB may unpack to.
	maxRecordSize  = 256 << 20
	openingsBudget = 8 << 20
)

// encode writes a revision as Helm does: JSON, in one gzip member, in base64.
//
// Most of that is the chart's files, which are the same in the three writes of an upgrade and in every release of the
// chart. So they come first and are compressed once, and only the rest is compressed for each write.
func encode(r *release.Release) ([]byte, error) {
	rest, err := afterOpening(r)
	if err != nil {
		return nil, err
	}
	packed := openingOf(r.Chart).close(rest)
	if !fits(packed) {
		packed = packHard(r)
	}
	if !fits(packed) {
		return nil, tooLarge(r, base64.StdEncoding.EncodedLen(len(packed)))
	}
	return base64.StdEncoding.AppendEncode(nil, packed), nil
}

func fits(packed []byte) bool {
	return base64.StdEncoding.EncodedLen(len(packed)) <= corev1.MaxSecretSize
}

// packHard is what Helm does, so that whatever it can store fits here too.
func packHard(r *release.Release) []byte {
	var packed bytes.Buffer
	// The revision is known to encode, and writing to a buffer cannot fail.
	hard, _ := stdgzip.NewWriterLevel(&packed, stdgzip.BestCompression)
	_, _ = json.NewEncoder(hard).Encode(r), hard.Close()
	return packed.Bytes()
}

// chartFiles are the fields of a chart that no values change.
type chartFiles struct {
	Templates []*chart.File `json:"templates,omitzero"`
	Files     []*chart.File `json:"files,omitzero"`
	Schema    []byte        `json:"schema,omitzero"`
}

const chartOpening = `{"chart":{`

// afterOpening returns a revision's JSON from the first field of the chart that is not among its files.
func afterOpening(r *release.Release) ([]byte, error) {
	// Of two fields with one name, encoding/json takes the less deeply embedded.
	type deeper struct{ *chart.Chart }
	type withoutFiles struct {
		chartFiles
		deeper
	}
	encoded, err := json.Marshal(struct {
		Chart withoutFiles `json:"chart"`
		*release.Release
	}{withoutFiles{deeper: deeper{r.Chart}}, r})
	return bytes.TrimPrefix(encoded, []byte(chartOpening)), err
}

// opening is a gzip member that is flushed but not finished, with the checksum and the size of its content so far.
type opening struct {
	packed         []byte
	checksum, size uint32
}

var openings = lru.New[[sha256.Size]byte, opening](openingsBudget, nil)

func openingOf(c *chart.Chart) opening {
	files := chartFiles{c.Templates, c.Files, c.Schema}
	key := files.key()
	if known, ok := openings.Get(key); ok {
		return known
	}
	// Bytes always encode, and writing to a buffer cannot fail.
	fields, _ := json.Marshal(files)
	plain := append([]byte(chartOpening), fields[1:len(fields)-1]...)
	if len(plain) > len(chartOpening) {
		plain = append(plain, ',')
	}
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	_, _ = zip.Write(plain)
	_ = zip.Flush()
	made := opening{bytes.Clone(packed.Bytes()), crc32.ChecksumIEEE(plain), uint32(len(plain))} //nolint:gosec // gzip keeps the low 32 bits.
	openings.Put(key, made, int64(len(made.packed)))
	return made
}

func (f chartFiles) key() [sha256.Size]byte {
	hash := sha256.New()
	_, _ = fmt.Fprintln(hash, len(f.Templates), len(f.Files))
	for _, file := range slices.Concat(f.Templates, f.Files, []*chart.File{{Data: f.Schema}}) {
		if file == nil {
			file = &chart.File{}
		}
		_, _ = fmt.Fprintf(hash, "%q %d\n", file.Name, len(file.Data))
		hash.Write(file.Data)
	}
	return [sha256.Size]byte(hash.Sum(nil))
}

// compressors are reused because each holds half a megabyte.
var compressors = sync.Pool{New: func() any {
	light, _ := flate.NewWriter(nil, flate.BestSpeed)
	return light
}}

// close returns the whole member. A flush ends on a byte, so another compressor can add its blocks (RFC 1951), and the
// trailer of RFC 1952 follows.
func (o opening) close(rest []byte) []byte {
	packed := bytes.NewBuffer(append(make([]byte, 0, len(o.packed)+len(rest)/2), o.packed...))
	light := compressors.Get().(*flate.Writer)
	defer compressors.Put(light)
	light.Reset(packed)
	_, _ = light.Write(rest)
	_ = light.Close()
	whole := binary.LittleEndian.AppendUint32(packed.Bytes(), crc32.Update(o.checksum, crc32.IEEETable, rest))
	return binary.LittleEndian.AppendUint32(whole, o.size+uint32(len(rest))) //nolint:gosec // gzip keeps the low 32 bits.
}

func tooLarge(r *release.Release, size int) error {
	values, _ := json.Marshal(r.Config)
	parts := slices.Concat(r.Chart.Templates, r.Chart.Files,
		[]*chart.File{{Name: "the rendered manifest", Data: []byte(r.Manifest)}, {Name: "the values", Data: values}})
	slices.SortStableFunc(parts, func(a, b *chart.File) int { return len(b.Data) - len(a.Data) })
	message := fmt.Sprintf("the release takes %d KiB, and Helm's Secret holds 1024; leave files out with .helmignore. Largest are", size>>10)
	for _, part := range parts[:min(3, len(parts))] {
		message += fmt.Sprintf(" %s (%d KiB),", part.Name, len(part.Data)>>10)
	}
	return errors.New(message[:len(message)-1])
}

func decode(encoded []byte) (*release.Release, error) {
	unzipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(encoded)))
	if err != nil {
		return nil, err
	}
	plain, err := io.ReadAll(io.LimitReader(unzipped, maxRecordSize))
	if err != nil {
		return nil, err
	}
	var decoded release.Release
	if err := json.Unmarshal(plain, &decoded); err != nil {
		return nil, err
	}
	if decoded.Info == nil || decoded.Chart == nil || decoded.Chart.Metadata == nil || slices.Contains(decoded.Hooks, nil) {
		return nil, errors.New("incomplete record")
	}
	return &decoded, nil
}

package record

import (
	"bytes"
	stdgzip "compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/release"
	corev1 "k8s.io/api/core/v1"
)

// maxUnpacked bounds what a Secret of 1 MiB may unpack to.
const maxUnpacked = 256 << 20

// ErrTooLarge is wrapped by the error of a revision that does not fit a Secret.
var ErrTooLarge = errors.New("Helm's Secret holds 1024") //nolint:staticcheck // It starts with a name.

// content is what a Secret holds.
type content struct {
	*release.Release
	// ApplyMethod is written by Helm 4, and must survive when its record is rewritten.
	ApplyMethod string `json:"apply_method,omitempty"`
}

// compressors are reused because each holds half a megabyte.
var compressors = sync.Pool{New: func() any {
	fast, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // The level is valid.
	return fast
}}

// encode writes a revision as Helm does: JSON, in gzip, in base64.
func encode(c content) ([]byte, error) {
	plain, err := json.Marshal(c)
	if err != nil {
		return nil, err
	}
	packed := packFast(plain)
	if !fits(len(packed)) {
		packed = packLikeHelm(plain)
	}
	if !fits(len(packed)) {
		return nil, tooLarge(c.Release, base64.StdEncoding.EncodedLen(len(packed)))
	}
	return base64.StdEncoding.AppendEncode(nil, packed), nil
}

// CheckSize returns an error for a revision that could not be stored.
func CheckSize(r *release.Release) error {
	plain, err := json.Marshal(r)
	// Even text that does not compress grows by less than a tenth.
	if err != nil || fits(len(plain)+len(plain)/10) {
		return err
	}
	_, err = encode(content{Release: r})
	return err
}

func fits(packedSize int) bool {
	return base64.StdEncoding.EncodedLen(packedSize) <= corev1.MaxSecretSize
}

func packFast(plain []byte) []byte {
	var packed bytes.Buffer
	fast := compressors.Get().(*gzip.Writer)
	defer compressors.Put(fast)
	fast.Reset(&packed)
	// Writing to a buffer cannot fail.
	_, _ = fast.Write(plain)
	_ = fast.Close()
	return packed.Bytes()
}

// packLikeHelm uses Helm's compressor and level, so that whatever Helm can store fits here too.
func packLikeHelm(plain []byte) []byte {
	var packed bytes.Buffer
	// The level is valid, and writing to a buffer cannot fail.
	best, _ := stdgzip.NewWriterLevel(&packed, stdgzip.BestCompression)
	_, _ = best.Write(plain)
	_ = best.Close()
	return packed.Bytes()
}

func tooLarge(r *release.Release, size int) error {
	values, _ := json.Marshal(r.Config) // The whole revision has just been encoded.
	parts := slices.Concat(r.Chart.Templates, r.Chart.Files,
		[]*chart.File{{Name: "the rendered manifest", Data: []byte(r.Manifest)}, {Name: "the values", Data: values}})
	slices.SortStableFunc(parts, func(a, b *chart.File) int { return len(b.Data) - len(a.Data) })
	var largest []string
	for _, part := range parts[:min(3, len(parts))] {
		largest = append(largest, fmt.Sprintf("%s (%d KiB)", part.Name, len(part.Data)>>10))
	}
	return fmt.Errorf("the release takes %d KiB, and %w; leave files out with .helmignore. Largest are %s",
		size>>10, ErrTooLarge, strings.Join(largest, ", "))
}

func decode(encoded []byte) (content, error) {
	unzipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(encoded)))
	if err != nil {
		return content{}, err
	}
	plain, err := io.ReadAll(io.LimitReader(unzipped, maxUnpacked))
	if err != nil {
		return content{}, err
	}
	c := content{Release: &release.Release{}}
	if err := json.Unmarshal(plain, &c); err != nil {
		return content{}, err
	}
	if c.Info == nil || c.Chart == nil || c.Chart.Metadata == nil || slices.Contains(c.Hooks, nil) {
		return content{}, errors.New("incomplete record")
	}
	return c, nil
}

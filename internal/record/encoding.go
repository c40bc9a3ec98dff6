package record

import (
	"bytes"
	stdgzip "compress/gzip"
	"encoding/base64"
	"encoding/binary"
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
	helmtime "helm.sh/helm/v3/pkg/time"
	corev1 "k8s.io/api/core/v1"

	"github.com/helmward/helmward/internal/manifest"
	"github.com/helmward/helmward/internal/values"
	"github.com/helmward/helmward/internal/yamlsize"
)

// These bound what a Secret of 1 MiB may unpack to.
const maxUnpacked, maxNodes = 64 << 20, 1_000_000

// bytesPerNode is about what a key or a value takes once it is decoded.
const bytesPerNode = 100

// ErrTooLarge is wrapped by the error of a revision that does not fit a Secret.
var ErrTooLarge = errors.New("Helm's Secret holds 1024") //nolint:staticcheck // It starts with a name.

// unpackedError is the error of a revision that would fit a Secret, but not the memory of whoever reads it.
type unpackedError struct{ error }

func (unpackedError) Is(target error) bool { return target == ErrTooLarge }

// content is what a Secret holds.
type content struct {
	*release.Release
	// ApplyMethod is a field of Helm 4's.
	ApplyMethod string `json:"apply_method,omitempty"`
	// rollbackTo is written as info.rollback_revision, unless it is zero.
	rollbackTo int
	// original, unless nil, is the encoded record that this one rewrites.
	original []byte
	// weight is about the memory that a decoded revision and its parsed objects take.
	weight int64
}

// compressors are reused because each holds half a megabyte.
var compressors = sync.Pool{New: func() any {
	fast, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // The level is valid.
	return fast
}}

// encode writes a revision as Helm does: JSON, in gzip, in base64.
func encode(c content) ([]byte, error) {
	plain, err := c.marshal()
	if err != nil {
		return nil, err
	}
	return pack(plain, c.Release)
}

// pack takes the JSON of a revision.
func pack(plain []byte, r *release.Release) ([]byte, error) {
	if err := checkUnpacked(plain, r); err != nil {
		return nil, err
	}
	packed := packFast(plain)
	if !fits(len(packed)) {
		packed = packLikeHelm(plain)
	}
	if !fits(len(packed)) {
		return nil, tooLarge(r, base64.StdEncoding.EncodedLen(len(packed)))
	}
	return base64.StdEncoding.AppendEncode(nil, packed), nil
}

// CheckSize returns an error for a revision that could not be stored. It allows for the times, the status and the apply
// method that the record will get. The name, the namespace and the version count only if the caller has set them.
func CheckSize(r *release.Release) error {
	c := asCreated(r)
	plain, err := c.marshal()
	if err != nil {
		return err
	}
	// Even text that does not compress grows by less than a tenth.
	if fits(len(plain) + len(plain)/10) {
		return checkUnpacked(plain, r)
	}
	_, err = pack(plain, r)
	return err
}

// asCreated gives each field that is set only when a record is created a value that takes as much room as a real one.
// The description is not among them, because it is left out if it does not fit.
func asCreated(r *release.Release) content {
	filled := *r
	filled.Info = &release.Info{
		FirstDeployed: helmtime.Unix(1_234_567_890, 123_456_789), LastDeployed: helmtime.Unix(1_987_654_321, 987_654_321),
		Status: PendingUpgrade, Notes: r.Info.Notes,
	}
	return content{Release: &filled, ApplyMethod: serverSideApply}
}

// checkUnpacked refuses to write what decode would refuse to read.
func checkUnpacked(plain []byte, r *release.Release) error {
	if err := checkJSON(plain); err != nil {
		return err
	}
	return checkManifests(r)
}

func checkJSON(plain []byte) error {
	// A node takes a byte at least, so the usual record need not be measured.
	if len(plain) > maxUnpacked || len(plain) > maxNodes && values.ShapeOf(plain).Nodes > maxNodes {
		return unpackedError{fmt.Errorf("the release unpacks to more than %d MiB or %d values; split it into several",
			maxUnpacked>>20, maxNodes)}
	}
	return nil
}

// checkManifests bounds all the YAML of a revision together, as its readers hold the objects of all of it at once.
func checkManifests(r *release.Release) error {
	texts := []string{r.Manifest}
	for _, hook := range r.Hooks {
		texts = append(texts, hook.Manifest)
	}
	if r.Chart != nil {
		for _, file := range r.Chart.Files {
			if file != nil && strings.HasPrefix(file.Name, "crds/") {
				texts = append(texts, string(file.Data))
			}
		}
	}
	if err := manifest.CheckSize(texts...); err != nil {
		return unpackedError{err}
	}
	return nil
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
	given, _ := json.Marshal(r.Config) // The whole revision has just been encoded.
	parts := slices.Concat(r.Chart.Templates, r.Chart.Files,
		[]*chart.File{{Name: "the rendered manifest", Data: []byte(r.Manifest)}, {Name: "the values", Data: given}})
	slices.SortStableFunc(parts, func(a, b *chart.File) int { return len(b.Data) - len(a.Data) })
	var largest []string
	for _, part := range parts[:min(3, len(parts))] {
		largest = append(largest, fmt.Sprintf("%s (%d KiB)", part.Name, len(part.Data)>>10))
	}
	return fmt.Errorf("the release takes %d KiB, and %w; leave files out with .helmignore. Largest are %s",
		size>>10, ErrTooLarge, strings.Join(largest, ", "))
}

// unpack returns the JSON of a record, cut off where it is longer than checkJSON allows.
func unpack(encoded []byte) ([]byte, error) {
	packed, err := base64.StdEncoding.AppendDecode(nil, encoded)
	if err != nil {
		return nil, err
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	// A gzip file ends with its unpacked length. That only saves growing the buffer, and so need not be true.
	const maxTrustedRatio = 20
	stated := int(binary.LittleEndian.Uint32(packed[len(packed)-4:]))
	plain := bytes.NewBuffer(make([]byte, 0, min(stated, maxTrustedRatio*len(packed))+bytes.MinRead))
	_, err = plain.ReadFrom(io.LimitReader(unzipped, maxUnpacked+1))
	return plain.Bytes(), err
}

func decode(encoded []byte) (content, error) {
	plain, err := unpack(encoded)
	if err != nil {
		return content{}, err
	}
	if err := checkJSON(plain); err != nil {
		return content{}, err
	}
	c := content{Release: &release.Release{}}
	if err := json.Unmarshal(plain, &c); err != nil {
		return content{}, err
	}
	if c.Info == nil || c.Chart == nil || c.Chart.Metadata == nil || slices.Contains(c.Hooks, nil) {
		return content{}, errors.New("incomplete record")
	}
	if err := checkManifests(c.Release); err != nil {
		return content{}, err
	}
	c.weight = int64(len(plain)) + bytesPerNode*yamlsize.Nodes(plain)
	return c, nil
}

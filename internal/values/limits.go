package values

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/helmward/helmward/internal/fair"
	"github.com/helmward/helmward/internal/yamlsize"
)

const (
	// maxDepth is how deep maps and lists may nest.
	maxDepth = 200
	// maxNodes bounds the keys and values of all the layers of a release.
	maxNodes = 500_000
	// leastTotal is what all the layers of a release may take together, however small each must be.
	leastTotal = 16 << 20
	// Values that are larger than either of these are decoded under a slot.
	largeBytes, largeNodes = 256 << 10, 10_000
)

// decoders bounds the memory of concurrent admissions, as decoding takes up to a kilobyte for each node.
var decoders = fair.NewSlots(2, 1)

// limitError quotes no content, so it may be shown for a Secret.
type limitError struct{ error }

var (
	errTooDeep = limitError{fmt.Errorf("the values are nested more than %d deep; flatten them", maxDepth)}
	errTooMany = limitError{fmt.Errorf("the values of the release have more than %d keys and items together, "+
		"with aliases written out; move bulk data into a file of the chart", maxNodes)}
	errBusy = errors.New("other large values were being read, and no time was left for these")
)

// SizeLimit is how many bytes one file of values may take.
type SizeLimit int64

// Total is how many all the layers of a release may take together.
func (l SizeLimit) Total() int64 {
	return max(4*int64(l), leastTotal)
}

// FileError is the error of a file that is past the limit.
func (l SizeLimit) FileError() error {
	return fmt.Errorf("the content is larger than %s (--max-values-size)", resource.NewQuantity(int64(l), resource.BinarySI))
}

// TotalError is the error of layers that are past the Total.
func (l SizeLimit) TotalError() error {
	return fmt.Errorf("the values of the release are larger than %s together (it grows with --max-values-size); "+
		"refer to fewer or smaller files", resource.NewQuantity(l.Total(), resource.BinarySI))
}

// budget is what the layers of one release have used.
type budget struct {
	limit SizeLimit
	used  yamlsize.Size
	// release gives back the slot, if one was taken.
	release func()
}

// charge is called before a layer is decoded. A layer that is refused counts too, as measuring it was work.
func (b *budget) charge(ctx context.Context, layer Layer) error {
	// Measuring may parse the text, so a long one needs the slot already.
	if err := b.reserve(ctx, int64(len(layer.Content))); err != nil {
		return err
	}
	left := yamlsize.Size{Bytes: b.limit.Total(), Nodes: maxNodes}.Minus(b.used)
	size, err := b.measure(layer, left)
	b.used.Bytes += size.Bytes
	b.used.Nodes += size.Nodes
	switch {
	case err != nil:
		return err
	case size.Bytes > left.Bytes:
		return limitError{b.limit.TotalError()}
	case size.Nodes > left.Nodes:
		return errTooMany
	default:
		return b.reserve(ctx, 0)
	}
}

// spent is true once no further layer can fit.
func (b *budget) spent() bool {
	return b.used.Bytes > b.limit.Total() || b.used.Nodes > maxNodes
}

func (b *budget) measure(layer Layer, left yamlsize.Size) (yamlsize.Size, error) {
	size := yamlsize.Size{Bytes: int64(len(layer.Content))}
	switch {
	case layer.TargetPath != "":
		path, err := ParsePath(layer.TargetPath)
		if len(path) > maxDepth {
			return size, errTooDeep
		}
		for _, step := range path {
			size.Nodes += 1 + int64(step.index)
		}
		return size, err
	case layer.JSON:
		shape := ShapeOf(layer.Content)
		if size.Nodes = shape.Nodes; shape.Depth > maxDepth {
			return size, errTooDeep
		}
		return size, nil
	}
	size, err := yamlsize.Check(layer.Content, yamlsize.Size{Bytes: int64(b.limit), Nodes: left.Nodes})
	switch {
	case errors.Is(err, yamlsize.ErrTooManyBytes):
		return size, limitError{fmt.Errorf("with its aliases written out, %w; use fewer of them", b.limit.FileError())}
	case errors.Is(err, yamlsize.ErrTooManyNodes):
		return size, errTooMany
	case err != nil:
		return size, notYAML(err)
	default:
		return size, nil
	}
}

// reserve takes a slot once the values, with so many more bytes, are large.
func (b *budget) reserve(ctx context.Context, more int64) (err error) {
	isLarge := b.used.Bytes+more > largeBytes || b.used.Nodes > largeNodes
	if !isLarge || b.release != nil {
		return nil
	}
	if b.release, err = decoders.Acquire(ctx); err != nil {
		return errBusy
	}
	return nil
}

func (b *budget) close() {
	if b.release != nil {
		b.release()
	}
}

package certs

import (
	"bytes"
	"context"
	"encoding/pem"
	"math"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmward/helmward/internal/registration"
)

// configurations adds to the webhook configurations what concerns their CA bundles.
type configurations struct{ *registration.Configurations }

// trust tells whether every webhook trusts all CAs of a bundle.
func (c configurations) trust(bundle []byte) bool {
	return !slices.ContainsFunc(c.Entries(), func(e registration.Entry) bool { return len(besides(bundle, e.CABundle)) > 0 })
}

// present returns the bundle of the first webhook.
func (c configurations) present() []byte {
	for _, entry := range c.Entries() {
		return entry.CABundle
	}
	return nil
}

// inject adds a bundle. Unless alone, it keeps some other CAs, which replicas with other settings may still need.
func (c configurations) inject(ctx context.Context, writer client.Writer, bundle []byte, alone bool) error {
	const kept = 4
	others := besides(c.present(), bundle)
	if c.trust(bundle) && (!alone || len(others) == 0) {
		return nil
	}
	if !alone {
		bundle = slices.Concat(bundle, []byte("\n"), newest(others, kept))
	}
	for _, entry := range c.Entries() {
		entry.CABundle = bundle
	}
	return c.Write(ctx, writer)
}

// besides returns the certificates of one bundle that another lacks.
func besides(bundle, other []byte) []byte {
	known, rest := newest(other, math.MaxInt), []byte(nil)
	for block, more := pem.Decode(bundle); block != nil; block, more = pem.Decode(more) {
		if encoded := pem.EncodeToMemory(block); !bytes.Contains(known, encoded) {
			rest = append(rest, encoded...)
		}
	}
	return rest
}

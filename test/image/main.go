// Image packs binaries for Linux into a multi-arch image, and pushes that. It needs no container engine and no base image.
//
//	image pack LAYOUT ARCH=BINARY...   writes an OCI layout, and prints the image's digest
//	image push LAYOUT REFERENCE        pushes it with the logins of Docker's configuration
package main

import (
	"archive/tar"
	"bytes"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	oci "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

func main() {
	err := errors.New("usage: image pack LAYOUT ARCH=BINARY... | image push LAYOUT REFERENCE")
	switch args := os.Args[1:]; {
	case len(args) >= 3 && args[0] == "pack":
		err = pack(args[1], args[2:])
	case len(args) == 3 && args[0] == "push":
		err = push(args[1], args[2])
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "image:", err)
		os.Exit(1)
	}
}

func pack(folder string, binaries []string) error {
	index := mutate.IndexMediaType(empty.Index, types.OCIImageIndex)
	for _, argument := range binaries {
		arch, binary, _ := strings.Cut(argument, "=")
		image, err := imageOf(arch, binary)
		if err != nil {
			return err
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{
			Add: image, Descriptor: oci.Descriptor{Platform: &oci.Platform{OS: "linux", Architecture: arch}},
		})
	}
	// A layout lists its images in an index of its own, and this one has a single entry.
	_, err := layout.Write(folder, mutate.AppendManifests(empty.Index, mutate.IndexAddendum{Add: index}))
	digest, digestErr := index.Digest()
	if err := errors.Join(err, digestErr); err != nil {
		return err
	}
	_, err = fmt.Println(digest)
	return err
}

// imageOf has the same files, user and entry point as the Dockerfile.
func imageOf(arch, binary string) (oci.Image, error) {
	program, err := os.ReadFile(binary)
	if err != nil {
		return nil, err
	}
	var packed bytes.Buffer
	files := tar.NewWriter(&packed)
	for _, file := range []struct {
		name    string
		mode    int64
		content []byte
	}{
		{"etc/", 0o755, nil}, {"etc/ssl/", 0o755, nil}, {"etc/ssl/certs/", 0o755, nil},
		{"etc/ssl/certs/ca-certificates.crt", 0o644, publicRoots()}, {"tmp/", 0o1777, nil}, {"helmward", 0o755, program},
	} {
		// Writing to a buffer cannot fail.
		_ = files.WriteHeader(&tar.Header{Name: file.name, Mode: file.mode, Size: int64(len(file.content))})
		_, _ = files.Write(file.content)
	}
	_ = files.Close()
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(packed.Bytes())), nil }
	layer, err := tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
	if err != nil {
		return nil, err
	}
	base, err := mutate.ConfigFile(mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON), &oci.ConfigFile{
		OS: "linux", Architecture: arch, RootFS: oci.RootFS{Type: "layers"},
		Config: oci.Config{User: "65532:65532", Entrypoint: []string{"/helmward"}},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(base, layer)
}

// publicRoots returns Mozilla's CAs, but for those with a constraint, which PEM cannot hold.
func publicRoots() (all []byte) {
	for root := range bundle.Roots() {
		if root.Constraint == nil {
			all = append(all, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return all
}

func push(folder, reference string) error {
	target, nameErr := name.ParseReference(reference)
	listing, err := layout.ImageIndexFromPath(folder)
	if err := errors.Join(nameErr, err); err != nil {
		return err
	}
	listed, err := listing.IndexManifest()
	if err != nil {
		return err
	}
	index, err := listing.ImageIndex(listed.Manifests[0].Digest)
	if err != nil {
		return err
	}
	return remote.WriteIndex(target, index, remote.WithAuthFromKeychain(authn.DefaultKeychain))
}

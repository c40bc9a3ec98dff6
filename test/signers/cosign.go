package signers

import (
	"slices"
	"strconv"

	"github.com/helmward/helmward/test/ociregistry"
)

// Format is one of the two ways in which cosign stores a signature.
type Format bool

// The formats.
const (
	OldFormat Format = false
	NewFormat Format = true
)

// Cosign is a signer with a key of its own.
type Cosign struct {
	// Public is the content of cosign.pub.
	Public string
	dir    string
	// flags say which services it uses.
	flags []string
}

// NewCosign makes a key pair.
func NewCosign(t T) Cosign {
	dir := t.TempDir()
	run(dir, "cosign", "generate-key-pair")
	return Cosign{Public: string(read(dir, "cosign.pub")), dir: dir, flags: []string{"--tlog-upload=false"}}
}

// ImportCosign uses a private key in PEM.
func ImportCosign(t T, private []byte) Cosign {
	dir := t.TempDir()
	run(dir, "cosign", "import-key-pair", "--key="+write(dir, "private.pem", private), "--output-key-prefix=cosign")
	return Cosign{Public: string(read(dir, "cosign.pub")), dir: dir, flags: []string{"--tlog-upload=false"}}
}

// Sign signs what a tag points to.
func (c Cosign) Sign(registry *ociregistry.Registry, name, tag string, format Format) {
	c.run(registry, name, tag, "sign", "--new-bundle-format="+strconv.FormatBool(bool(format)))
}

// Attest attaches a signed statement that is no signature.
func (c Cosign) Attest(registry *ociregistry.Registry, name, tag string) {
	c.run(registry, name, tag, "attest", "--type=https://example.com/scan", "--predicate="+write(c.dir, "scan.json", []byte(`{"clean":false}`)))
}

func (c Cosign) run(registry *ociregistry.Registry, name, tag string, args ...string) {
	run(c.dir, "cosign", slices.Concat(args, c.flags, []string{
		"--yes", "--key=cosign.key", "--use-signing-config=false", "--allow-http-registry", "--allow-insecure-registry",
		registry.Host + "/charts/" + name + "@" + registry.Digest(name, tag),
	})...)
}

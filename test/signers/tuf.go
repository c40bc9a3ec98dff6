package signers

import (
	"crypto/ed25519"
	"fmt"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/sigstore/sigstore/pkg/signature"
	"github.com/theupdateframework/go-tuf/v2/metadata"
)

// ServeTUF starts a TUF repository that has a trusted_root.json. It also returns the root.json that leads to that.
func ServeTUF(t T, trustedRoot string) (server *httptest.Server, anchor []byte) {
	public, private, err := ed25519.GenerateKey(nil)
	check(err)
	signer, expires := must(signature.LoadED25519Signer(private)), time.Now().Add(time.Hour).UTC()
	root, targets := metadata.Root(expires), metadata.Targets(expires)
	for _, role := range metadata.TOP_LEVEL_ROLE_NAMES {
		check(root.Signed.AddKey(must(metadata.KeyFromPublicKey(public)), role))
	}
	target := must(metadata.TargetFile().FromBytes("trusted_root.json", []byte(trustedRoot), "sha256"))
	targets.Signed.Targets[target.Path] = target
	files := map[string][]byte{
		"/1.targets.json":  signed(targets, signer),
		"/1.snapshot.json": signed(metadata.Snapshot(expires), signer),
		"/timestamp.json":  signed(metadata.Timestamp(expires), signer),
		fmt.Sprintf("/targets/%s.%s", target.Hashes["sha256"], target.Path): []byte(trustedRoot),
	}
	server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		content, ok := files[request.URL.Path]
		if !ok {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = w.Write(content)
	}))
	t.Cleanup(server.Close)
	return server, signed(root, signer)
}

func signed[R metadata.Roles](role *metadata.Metadata[R], signer signature.Signer) []byte {
	must(role.Sign(signer))
	return must(role.ToBytes(false))
}

package signers

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/go-openapi/runtime"
	"github.com/sigstore/rekor/pkg/generated/models"
	"github.com/sigstore/rekor/pkg/types"
	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore-go/pkg/testing/ca"
	"github.com/sigstore/sigstore-go/pkg/tlog"
	"github.com/sigstore/sigstore/pkg/cryptoutils"
)

// Sigstore is a private one: a certificate authority, and on loopback a transparency log that cosign writes to.
type Sigstore struct {
	// TrustedRoot is its trusted_root.json.
	TrustedRoot string

	t       T
	virtual *ca.VirtualSigstore
	rekor   *httptest.Server
}

// StartSigstore starts one whose certificates last ten minutes.
func StartSigstore(t T) *Sigstore {
	s := &Sigstore{t: t, virtual: must(ca.NewVirtualSigstore())}
	s.rekor = httptest.NewServer(http.HandlerFunc(s.log))
	t.Cleanup(s.rekor.Close)
	logs := s.virtual.RekorLogs()
	for id, log := range logs {
		log.ID = must(hex.DecodeString(id)) // The library has the digits where a trusted root has the bytes.
	}
	trusted := must(root.NewTrustedRoot(root.TrustedRootMediaType01, s.virtual.FulcioCertificateAuthorities(), nil, nil, logs))
	s.TrustedRoot = string(must(trusted.MarshalJSON()))
	return s
}

// Login returns a signer with a certificate for an identity.
func (s *Sigstore) Login(subject, issuer string) Cosign {
	certificate, key, err := s.virtual.GenerateLeafCert(subject, issuer)
	check(err)
	signer := ImportCosign(s.t, must(cryptoutils.MarshalPrivateKeyToPEM(key)))
	path := write(signer.dir, "certificate.pem", must(cryptoutils.MarshalCertificateToPEM(certificate)))
	signer.flags = []string{"--certificate=" + path, "--rekor-url=" + s.rekor.URL}
	return signer
}

// log answers as Rekor does to a new entry. Each is the only one of its tree.
func (s *Sigstore) log(w http.ResponseWriter, request *http.Request) {
	proposed := must(models.UnmarshalProposedEntry(request.Body, runtime.JSONConsumer()))
	body := must(types.CanonicalizeEntry(request.Context(), must(types.CreateVersionedEntry(proposed))))
	promise := tlog.RekorPayload{
		Body: base64.StdEncoding.EncodeToString(body), IntegratedTime: time.Now().Unix(), LogID: must(s.virtual.RekorLogID()),
	}
	proof := must(s.virtual.GetInclusionProof(body))
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusCreated)
	check(json.NewEncoder(w).Encode(models.LogEntry{*proof.RootHash: {
		Body: promise.Body, IntegratedTime: &promise.IntegratedTime, LogID: &promise.LogID, LogIndex: &promise.LogIndex,
		Verification: &models.LogEntryAnonVerification{InclusionProof: proof, SignedEntryTimestamp: must(s.virtual.RekorSignPayload(promise))},
	}}))
}

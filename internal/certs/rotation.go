// Package certs keeps the webhook's certificate in a Secret, and the API server's trust in it.
package certs

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// The keys of a self-managed Secret besides tls.crt and tls.key. Each certificate has a CA of its own, whose key is
// thrown away once it has signed.
const (
	keyBundle      = "ca.crt"
	keyNextCert    = "next.crt"
	keyNextKey     = "next.key"
	clockTolerance = 5 * time.Minute
	// trustedCAs are those of the next certificate, the present one, and the one before.
	trustedCAs = 3
)

// rotation replaces a certificate in two steps, so that nothing is served before it is trusted.
type rotation struct {
	host     string
	lifetime time.Duration
}

// overlap is how long a CA is in the webhook configurations before its certificate is served.
func (r rotation) overlap() time.Duration {
	return min(r.lifetime/10, time.Minute)
}

// untilSwitch is how long the next certificate must still wait. The overlap is cut short if the present certificate
// would expire during it, as after a long outage, or when the lifetime has been raised.
func (r rotation) untilSwitch(present *x509.Certificate, now time.Time, trustedFor time.Duration) time.Duration {
	if present == nil {
		return 0
	}
	margin := r.overlap() / 10
	return min(r.overlap()-trustedFor, present.NotAfter.Sub(now)-margin)
}

// advance returns the data that the Secret should have now, and when to ask again. trustedFor is how long the webhook
// configurations are known to have had its bundle.
func (r rotation) advance(data map[string][]byte, now time.Time, trustedFor time.Duration) (map[string][]byte, time.Duration, error) {
	present, next := r.usable(data[corev1.TLSCertKey], data[corev1.TLSPrivateKeyKey], data, now), r.usable(data[keyNextCert], data[keyNextKey], data, now)
	changed := map[string][]byte{}
	maps.Copy(changed, data)
	switch {
	case next != nil && r.untilSwitch(present, now, trustedFor) <= 0:
		changed[corev1.TLSCertKey], changed[corev1.TLSPrivateKeyKey] = data[keyNextCert], data[keyNextKey]
		delete(changed, keyNextCert)
		delete(changed, keyNextKey)
		return changed, 0, nil
	case next != nil:
		return data, r.untilSwitch(present, now, trustedFor), nil
	case present != nil:
		// One that outlives the lifetime is from before that was shortened.
		if left := present.NotAfter.Sub(now); left > r.lifetime/3 && left <= r.lifetime+clockTolerance {
			return data, left - r.lifetime/3, nil
		}
	}
	ca, certificate, key, err := r.issue(now)
	changed[keyBundle], changed[keyNextCert], changed[keyNextKey] = slices.Concat(ca, newest(data[keyBundle], trustedCAs-1)), certificate, key
	return changed, 0, err
}

// usable returns a certificate that a client with the Secret's bundle would accept, or nil.
func (r rotation) usable(certificate, key []byte, data map[string][]byte, now time.Time) *x509.Certificate {
	leaf, _ := verify(certificate, key, data[keyBundle], r.host, now)
	return leaf
}

func verify(certificate, key, bundle []byte, host string, now time.Time) (*x509.Certificate, error) {
	pair, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		return nil, errors.New("it is not a PEM certificate with its key")
	}
	options := x509.VerifyOptions{DNSName: host, Roots: x509.NewCertPool(), Intermediates: x509.NewCertPool(), CurrentTime: now}
	options.Roots.AppendCertsFromPEM(bundle)
	options.Intermediates.AppendCertsFromPEM(certificate)
	if _, err := pair.Leaf.Verify(options); err != nil {
		return nil, err
	}
	return pair.Leaf, nil
}

func newest(bundle []byte, count int) []byte {
	var kept bytes.Buffer
	for block, rest := pem.Decode(bundle); block != nil && count > 0; block, rest = pem.Decode(rest) {
		kept.Write(pem.EncodeToMemory(block))
		count--
	}
	return kept.Bytes()
}

func (r rotation) issue(now time.Time) (ca, certificate, key []byte, err error) {
	caKey, caErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	ownKey, ownErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err := errors.Join(caErr, ownErr); err != nil {
		return nil, nil, nil, err
	}
	authority := &x509.Certificate{
		Subject: pkix.Name{CommonName: "Helmward CA " + rand.Text()}, NotBefore: now.Add(-clockTolerance), NotAfter: now.Add(r.lifetime),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	server := &x509.Certificate{
		DNSNames: []string{r.host}, NotBefore: authority.NotBefore, NotAfter: authority.NotAfter,
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	ca, caErr = x509.CreateCertificate(rand.Reader, authority, authority, &caKey.PublicKey, caKey)
	certificate, ownErr = x509.CreateCertificate(rand.Reader, server, authority, &ownKey.PublicKey, caKey)
	key, err = x509.MarshalPKCS8PrivateKey(ownKey)
	encode := func(kind string, der []byte) []byte { return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}) }
	return encode("CERTIFICATE", ca), encode("CERTIFICATE", certificate), encode("PRIVATE KEY", key), errors.Join(caErr, ownErr, err)
}

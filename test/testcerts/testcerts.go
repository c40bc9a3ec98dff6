// Package testcerts issues certificates for servers and clients on loopback.
package testcerts

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"time"
)

// Pair is a certificate and its key, in PEM.
type Pair struct {
	Certificate, Key []byte
	parsed           *x509.Certificate
	signer           *ecdsa.PrivateKey
}

// NewCA returns a self-signed authority.
func NewCA() Pair {
	return sign(&x509.Certificate{
		Subject: pkix.Name{CommonName: "test CA " + rand.Text()}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}, nil)
}

// Issue returns a certificate that serves 127.0.0.1, localhost and any other hosts, and identifies a client.
func (p Pair) Issue(hosts ...string) Pair {
	return sign(&x509.Certificate{
		Subject: pkix.Name{CommonName: "localhost"}, DNSNames: append(hosts, "localhost"), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}, &p)
}

// Server returns the configuration of a server whose certificate this authority has issued. It checks a client's
// certificate against the same authority, if its ClientAuth is set.
func (p Pair) Server() *tls.Config {
	issued := p.Issue()
	return &tls.Config{
		Certificates: []tls.Certificate{must(tls.X509KeyPair(issued.Certificate, issued.Key))}, ClientCAs: p.Pool(), MinVersion: tls.VersionTLS12,
	}
}

// Pool trusts this authority alone.
func (p Pair) Pool() *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AddCert(p.parsed)
	return pool
}

func sign(template *x509.Certificate, issuer *Pair) Pair {
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().AddDate(0, 1, 0)
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	if issuer == nil {
		issuer = &Pair{parsed: template, signer: key}
	}
	encoded := must(x509.CreateCertificate(rand.Reader, template, issuer.parsed, &key.PublicKey, issuer.signer))
	return Pair{
		Certificate: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: encoded}),
		Key:         pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))}),
		parsed:      must(x509.ParseCertificate(encoded)), signer: key,
	}
}

// must is for calls that fail only on a mistake in this package.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

package source

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"strings"
)

// Credentials are the way into a source. The zero value is anonymous.
type Credentials struct {
	username, password string
	tls                tlsFiles
}

// tlsFiles holds PEM text.
type tlsFiles struct {
	ca, certificate, key string
}

// ReadCredentials reads the data of a Secret. Its errors never hold any of it.
func ReadCredentials(data map[string][]byte) (Credentials, error) {
	// A file that `echo` or an editor wrote ends in a line break that is no part of the password.
	line := func(key string) string { return strings.TrimRight(string(data[key]), "\r\n") }
	c := Credentials{
		username: line("username"),
		password: line("password"),
		tls:      tlsFiles{ca: string(data["ca.crt"]), certificate: string(data["tls.crt"]), key: string(data["tls.key"])},
	}
	switch {
	case c == Credentials{}:
		return c, errors.New("it holds no credentials; add username and password, ca.crt, or tls.crt and tls.key")
	case c.username == "" && c.password != "":
		return c, errors.New("it has a password but no username; add that key")
	}
	_, err := c.tls.config()
	return c, err
}

func (f tlsFiles) config() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if f.ca != "" {
		// The public roots stay, as an index may point to archives on a public host.
		pool, err := x509.SystemCertPool()
		if err != nil {
			return nil, err
		}
		if !pool.AppendCertsFromPEM([]byte(f.ca)) {
			return nil, errors.New("its ca.crt holds no PEM certificate")
		}
		config.RootCAs = pool
	}
	if f.certificate != "" || f.key != "" {
		pair, err := tls.X509KeyPair([]byte(f.certificate), []byte(f.key))
		if err != nil {
			return nil, errors.New("its tls.crt and tls.key are not a PEM certificate with its key")
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

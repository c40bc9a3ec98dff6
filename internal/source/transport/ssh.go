package transport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"strings"

	"github.com/skeema/knownhosts"
	"golang.org/x/crypto/ssh"

	"github.com/helmward/helmward/internal/source/address"
	"github.com/helmward/helmward/internal/source/failure"
)

// TempFiles provides temporary files, because the SSH library reads known hosts only from a file.
type TempFiles interface {
	// WithTempFile calls use with an empty file, and removes the file afterwards.
	WithTempFile(use func(*os.File) error) error
}

// DialSSH connects and logs in to the host of an ssh URL. The connection is closed when ctx is done, so the caller
// must cancel ctx.
func (p *Pool) DialSSH(ctx context.Context, target *url.URL, login Credentials, temp TempFiles) (*ssh.Client, error) {
	host := address.HostPort(target)
	config, err := sshConfig(target, login, temp)
	if err != nil {
		return nil, err
	}
	connection, err := p.guard.dialer().DialContext(ctx, "tcp", host)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = connection.Close() })
	secured, channels, requests, err := ssh.NewClientConn(connection, host, config)
	negotiation, negotiationFailed := errors.AsType[*ssh.AlgorithmNegotiationError](err)
	switch {
	case err == nil:
		return ssh.NewClient(secured, channels, requests), nil
	case negotiationFailed && negotiation.What == "host key":
		return nil, failure.Newf(
			failure.Denied,
			failure.PartCredentials,
			"%s offers host keys of the types %s, but known_hosts has only %s for it; check and add what %s prints",
			host,
			strings.Join(negotiation.RequestedAlgorithms, ", "),
			strings.Join(config.HostKeyAlgorithms, ", "),
			keyscanCommand(target),
		)
	// The SSH library has no error value for a rejected login.
	case strings.Contains(err.Error(), "unable to authenticate"):
		return nil, failure.Newf(failure.Denied, failure.PartCredentials,
			"%s does not accept the identity for the user %s; add its public key there, with the right to read",
			host, config.User)
	}
	return nil, err
}

// keyscanCommand returns the command that prints a host's keys, quoted for a message.
func keyscanCommand(target *url.URL) string {
	return fmt.Sprintf("`ssh-keyscan -p %s %s`", address.Port(target), target.Hostname())
}

func sshConfig(target *url.URL, login Credentials, temp TempFiles) (*ssh.ClientConfig, error) {
	host, keyscan := address.HostPort(target), keyscanCommand(target)
	switch {
	case login.identity == "":
		return nil, failure.Newf(failure.Denied, failure.PartCredentials,
			"SSH needs a key; name a Secret with identity and known_hosts in secretRef, or use an https:// URL")
	case login.knownHosts == "":
		return nil, failure.Newf(failure.Denied, failure.PartCredentials,
			"the Secret has no known_hosts, so %s cannot be told from an impostor; check and add what %s prints",
			host, keyscan)
	}
	signer, err := login.signer()
	if err != nil {
		return nil, failure.Newf(failure.Denied, failure.PartCredentials,
			"the Secret's password is not the passphrase of its identity")
	}
	known, err := readKnownHosts(login.knownHosts, temp)
	if _, isFileError := errors.AsType[*fs.PathError](err); isFileError {
		return nil, err
	}
	if err != nil {
		return nil, failure.Newf(failure.Denied, failure.PartCredentials,
			"the Secret's known_hosts is not in the format of OpenSSH; check and use what %s prints", keyscan)
	}
	// We ask only for the key types that known_hosts has. A key of another type would look like an attack.
	algorithms := known.HostKeyAlgorithms(host)
	if len(algorithms) == 0 {
		return nil, failure.Newf(failure.Denied, failure.PartCredentials,
			"the Secret's known_hosts has no key for %s; check and add what %s prints",
			knownhosts.Normalize(host), keyscan)
	}
	return &ssh.ClientConfig{
		User:              cmp.Or(target.User.Username(), login.username, "git"),
		Auth:              []ssh.AuthMethod{ssh.PublicKeys(signer)},
		HostKeyAlgorithms: algorithms,
		HostKeyCallback: func(name string, remote net.Addr, key ssh.PublicKey) error {
			if known.HostKeyCallback()(name, remote, key) != nil {
				return failure.Newf(failure.Denied, failure.PartCredentials,
					"%s shows the host key %s %s, which known_hosts does not allow; "+
						"if the server's owner confirms it, use what %s prints",
					host, key.Type(), ssh.FingerprintSHA256(key), keyscan)
			}
			return nil
		},
	}, nil
}

func readKnownHosts(text string, temp TempFiles) (*knownhosts.HostKeyDB, error) {
	var known *knownhosts.HostKeyDB
	err := temp.WithTempFile(func(file *os.File) error {
		_, err := file.WriteString(text)
		if err != nil {
			return err
		}
		known, err = knownhosts.NewDB(file.Name())
		return err
	})
	return known, err
}

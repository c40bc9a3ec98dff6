package source

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"net"
	"os"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/skeema/knownhosts"
	"golang.org/x/crypto/ssh"

	"github.com/helmward/helmward/internal/source/git/pack"
)

// This file stands in for go-git's SSH transport, which reads ~/.ssh/config and takes no dialer to guard.

func (r gitRemote) listOverSSH(ctx context.Context) (listed *listedRefs, err *Error) {
	cause := r.uploadPack(ctx, func(refs pack.Refs, send io.Writer, _ io.Reader) error {
		listed = &listedRefs{Refs: refs}
		_, _ = send.Write(pktline.FlushPkt) // It only spares the server's log a complaint.
		return nil
	})
	if cause != nil {
		return nil, r.explain(cause)
	}
	return listed, nil
}

func (r gitRemote) fetchOverSSH(ctx context.Context, commit string, into io.Writer) (plan pack.Fetch, err error) {
	// The server allows only what it has listed on this connection.
	err = r.uploadPack(ctx, func(refs pack.Refs, send io.Writer, answer io.Reader) (err error) {
		if plan, err = refs.Fetch(commit); err != nil {
			return err
		}
		request, err := plan.Request()
		if err != nil {
			return err
		}
		if _, err := send.Write(request); err != nil {
			return err
		}
		return plan.Receive(into, answer, r.options.MaxCheckoutSize)
	})
	return plan, err
}

// uploadPack starts the server's side of a fetch, and reads its refs.
func (r gitRemote) uploadPack(ctx context.Context, exchange func(refs pack.Refs, send io.Writer, answer io.Reader) error) error {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	client, err := r.dialSSH(ctx)
	if err != nil {
		return err
	}
	session, err := client.NewSession()
	if err != nil {
		return err
	}
	var said complaint
	session.Stderr = &said
	send, sendErr := session.StdinPipe()
	answer, answerErr := session.StdoutPipe()
	if err := errors.Join(sendErr, answerErr, session.Start(uploadPackCommand(r.address.Path))); err != nil {
		return err
	}
	limited := &io.LimitedReader{R: answer, N: r.options.MaxIndexSize + 1}
	refs, err := pack.ReadRefs(limited)
	refusal, refused := errors.AsType[*pktline.ErrorLine](err)
	switch {
	case limited.N == 0:
		return limit{r.options.MaxIndexSize, "--max-index-size"}.exceeded("the list of refs of " + r.what)
	case refused:
		return r.notServed(refusal.Text)
	case errors.Is(err, packp.ErrEmptyInput):
		if _, exited := errors.AsType[*ssh.ExitError](session.Wait()); exited {
			return r.notServed(string(said))
		}
		return io.ErrUnexpectedEOF
	case err != nil:
		return err
	}
	return exchange(refs, send, answer)
}

func (r gitRemote) notServed(said string) *Error {
	return failure(NotFound, PartURL, "not a Git repository, or one that is hidden from this key: %s answered %.300q; use the URL that `git clone` takes",
		r.what, strings.Join(strings.Fields(said), " "))
}

// complaint keeps the start of what a server says on its standard error.
type complaint []byte

func (c *complaint) Write(text []byte) (int, error) {
	const most = 1 << 10
	*c = append(*c, text[:min(len(text), most-len(*c))]...)
	return len(text), nil
}

// uploadPackCommand quotes a path for the server's shell, in the one way that git-shell reads too.
func uploadPackCommand(path string) string {
	if strings.HasPrefix(path, "/~") {
		path = path[1:]
	}
	return "git-upload-pack '" + strings.NewReplacer(`'`, `'\''`, `!`, `'\!'`).Replace(path) + "'"
}

// dialSSH returns a connection that ends with ctx.
func (r gitRemote) dialSSH(ctx context.Context) (*ssh.Client, error) {
	port := cmp.Or(r.address.Port(), "22")
	host := net.JoinHostPort(r.address.Hostname(), port)
	scan := "`ssh-keyscan -p " + port + " " + r.address.Hostname() + "`"
	config, err := r.sshConfig(host, scan)
	if err != nil {
		return nil, err
	}
	connection, err := r.web.guard.dialer().DialContext(ctx, "tcp", host)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = connection.Close() })
	secured, channels, requests, err := ssh.NewClientConn(connection, host, config)
	disagreement, disagreed := errors.AsType[*ssh.AlgorithmNegotiationError](err)
	switch {
	case err == nil:
		return ssh.NewClient(secured, channels, requests), nil
	case disagreed && disagreement.What == "host key":
		return nil, denied("%s offers host keys of the types %s, but known_hosts has only %s for it; check and add what %s prints",
			host, strings.Join(disagreement.RequestedAlgorithms, ", "), strings.Join(config.HostKeyAlgorithms, ", "), scan)
	// The library has no error value for this.
	case strings.Contains(err.Error(), "unable to authenticate"):
		return nil, denied("%s does not accept the identity for the user %s; add its public key there, with the right to read", host, config.User)
	}
	return nil, err
}

func denied(format string, args ...any) *Error {
	return failure(Denied, PartCredentials, format, args...)
}

func (r gitRemote) sshConfig(host, scan string) (*ssh.ClientConfig, error) {
	credentials := r.location.Credentials
	switch {
	case credentials.identity == "":
		return nil, denied("SSH needs a key; name a Secret with identity and known_hosts in secretRef, or use an https:// URL")
	case credentials.knownHosts == "":
		return nil, denied("the Secret has no known_hosts, so %s cannot be told from an impostor; check and add what %s prints", host, scan)
	}
	signer, err := credentials.signer()
	if err != nil {
		return nil, denied("the Secret's password is not the passphrase of its identity")
	}
	// The library reads known hosts only from a file.
	var known *knownhosts.HostKeyDB
	err = r.disk.scratch(func(file *os.File) (err error) {
		if _, err = file.WriteString(credentials.knownHosts); err == nil {
			known, err = knownhosts.NewDB(file.Name())
		}
		return err
	})
	if _, local := errors.AsType[*fs.PathError](err); local {
		return nil, err
	} else if err != nil {
		return nil, denied("the Secret's known_hosts is not in the format of OpenSSH; check and use what %s prints", scan)
	}
	// Left to choose, the server might show a key of a type that known_hosts lacks, which looks like an attack.
	algorithms := known.HostKeyAlgorithms(host)
	if len(algorithms) == 0 {
		return nil, denied("the Secret's known_hosts has no key for %s; check and add what %s prints", knownhosts.Normalize(host), scan)
	}
	return &ssh.ClientConfig{
		User:              cmp.Or(r.address.User.Username(), credentials.username, "git"),
		Auth:              []ssh.AuthMethod{ssh.PublicKeys(signer)},
		HostKeyAlgorithms: algorithms,
		HostKeyCallback: func(name string, address net.Addr, key ssh.PublicKey) error {
			if known.HostKeyCallback()(name, address, key) != nil {
				return denied("%s shows the host key %s %s, which known_hosts does not allow; if the server's owner confirms it, use what %s prints",
					host, key.Type(), ssh.FingerprintSHA256(key), scan)
			}
			return nil
		},
	}, nil
}

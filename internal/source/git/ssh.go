package git

import (
	"bufio"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"golang.org/x/crypto/ssh"

	"github.com/helmward/helmward/internal/source/failure"
	"github.com/helmward/helmward/internal/source/git/pack"
)

// go-git's SSH transport is not used, because it reads ~/.ssh/config and cannot be given our guarded dialer.

func (r repository) listOverSSH(ctx context.Context) (listed *listedRefs, err *failure.Error) {
	cause := r.uploadPack(ctx, func(refs pack.Refs, send io.Writer, _ io.Reader) error {
		listed = &listedRefs{Refs: refs}
		// The flush packet ends the exchange cleanly. If it is lost, the server only logs a warning.
		_, _ = send.Write(pktline.FlushPkt)
		return nil
	})
	if cause != nil {
		return nil, r.explain(cause)
	}
	return listed, nil
}

func (r repository) fetchOverSSH(ctx context.Context, commit string, ask planner, into io.Writer) (plan pack.Fetch, err error) {
	// The server serves only what it has advertised on this connection, so the cached refs cannot be used.
	err = r.uploadPack(ctx, func(refs pack.Refs, send io.Writer, answer io.Reader) (err error) {
		plan, err = ask(refs, commit)
		if err != nil {
			return err
		}
		request, err := plan.Request()
		if err != nil {
			return err
		}
		if _, err := send.Write(request); err != nil {
			return err
		}
		return plan.Receive(into, answer, r.shared.Options.MaxCheckoutSize)
	})
	return plan, err
}

// uploadPack runs git-upload-pack on the server, reads the refs that it advertises, and leaves the rest to exchange.
func (r repository) uploadPack(
	ctx context.Context, exchange func(refs pack.Refs, send io.Writer, answer io.Reader) error,
) error {
	ctx, disconnect := context.WithCancel(ctx)
	defer disconnect()
	client, err := r.shared.Pool.DialSSH(ctx, r.url, r.location.Credentials, r.shared.Disk)
	if err != nil {
		return err
	}
	session, err := client.NewSession()
	if err != nil {
		return err
	}
	var stderr stderrBuffer
	session.Stderr = &stderr
	send, sendErr := session.StdinPipe()
	answer, answerErr := session.StdoutPipe()
	if err := errors.Join(sendErr, answerErr, session.Start(uploadPackCommand(r.url.Path))); err != nil {
		return err
	}
	limited := &io.LimitedReader{R: answer, N: r.shared.Options.MaxIndexSize + 1}
	refs, err := r.receiveRefs(ctx, limited)
	refusal, refused := errors.AsType[*pktline.ErrorLine](err)
	switch {
	case limited.N == 0:
		return r.shared.Options.IndexLimit().Exceeded("the list of refs of " + r.what)
	case refused:
		return r.notServed(refusal.Text)
	case errors.Is(err, packp.ErrEmptyInput):
		if _, exited := errors.AsType[*ssh.ExitError](session.Wait()); exited {
			return r.notServed(string(stderr))
		}
		return io.ErrUnexpectedEOF
	case err != nil:
		return err
	}
	return exchange(refs, send, answer)
}

// receiveRefs spools the advertisement before it decodes it, so that a slow server holds neither memory nor a slot.
func (r repository) receiveRefs(ctx context.Context, from io.Reader) (pack.Refs, error) {
	advertisement := r.shared.Disk.NewSpool(ctx)
	defer advertisement.Discard()
	buffered := bufio.NewWriter(advertisement)
	if err := errors.Join(pack.CopyRefs(buffered, from), buffered.Flush()); err != nil {
		return pack.Refs{}, err
	}
	return r.readRefs(ctx, advertisement)
}

func (r repository) notServed(reply string) *failure.Error {
	return failure.Newf(failure.NotFound, failure.PartURL,
		"not a Git repository, or one that is hidden from this key: %s answered %.300q; "+
			"use the URL that `git clone` takes",
		r.what, strings.Join(strings.Fields(reply), " "))
}

// stderrBuffer keeps the first kibibyte of the server's standard error.
type stderrBuffer []byte

func (c *stderrBuffer) Write(text []byte) (int, error) {
	const limit = 1 << 10
	*c = append(*c, text[:min(len(text), limit-len(*c))]...)
	return len(text), nil
}

// uploadPackCommand quotes the path for the server's shell as Git does. git-shell accepts no other form of quoting.
func uploadPackCommand(path string) string {
	if strings.HasPrefix(path, "/~") {
		path = path[1:]
	}
	return "git-upload-pack '" + strings.NewReplacer(`'`, `'\''`, `!`, `'\!'`).Replace(path) + "'"
}

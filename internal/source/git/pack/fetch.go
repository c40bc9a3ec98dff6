package pack

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"
)

var (
	// ErrNoCommit says that the server does not have the commit that was asked for.
	ErrNoCommit = errors.New("no such commit")
	// ErrTooLarge says that something is over the limit that the caller has set for it.
	ErrTooLarge = errors.New("over the limit")
)

// Fetch is a request for one commit.
type Fetch struct {
	request *packp.UploadPackRequest
	// History is set if the whole history is requested, because no ref points to the commit and the server does not
	// serve such commits on their own.
	History bool
}

// Fetch plans the smallest request that this server allows.
func (r Refs) Fetch(commit string) (Fetch, error) {
	offered := capability.NewList()
	if err := offered.Decode([]byte(r.Capabilities)); err != nil {
		return Fetch{}, err
	}
	f := Fetch{request: packp.NewUploadPackRequestFromCapabilities(offered)}
	f.request.Capabilities.Delete(capability.ThinPack)
	tip, isTip := r.TipAt(commit)
	switch {
	case isTip:
		f.request.Wants = []plumbing.Hash{plumbing.NewHash(tip.Object)}
	case offered.Supports(capability.AllowReachableSHA1InWant):
		f.request.Wants = []plumbing.Hash{plumbing.NewHash(commit)}
	default:
		f.History = true
		for _, tip := range r.Tips {
			f.request.Wants = append(f.request.Wants, plumbing.NewHash(tip.Object))
		}
	}
	for _, wanted := range []capability.Capability{capability.Shallow, capability.NoProgress} {
		if offered.Supports(wanted) {
			_ = f.request.Capabilities.Set(wanted) // It fails only on a capability that needs a value.
		}
	}
	if offered.Supports(capability.Shallow) && !f.History {
		f.request.Depth = packp.DepthCommits(1)
	}
	return f, nil
}

// Request returns the bytes to send to git-upload-pack.
func (f Fetch) Request() ([]byte, error) {
	var request bytes.Buffer
	if err := f.request.UploadRequest.Encode(&request); err != nil {
		return nil, err
	}
	err := pktline.NewEncoder(&request).EncodeString("done\n")
	return request.Bytes(), err
}

// Receive copies the pack out of an answer of at most limit bytes.
func (f Fetch) Receive(pack io.Writer, answer io.Reader, limit int64) error {
	limited := &io.LimitedReader{R: answer, N: limit + 1}
	err := f.receive(pack, limited)
	refusal, refused := errors.AsType[*pktline.ErrorLine](err)
	switch {
	case limited.N == 0:
		return ErrTooLarge
	case refused && strings.Contains(refusal.Text, "not our ref"):
		return ErrNoCommit
	}
	return err
}

func (f Fetch) receive(pack io.Writer, answer io.Reader) error {
	response := packp.NewUploadPackResponse(f.request)
	if err := response.Decode(io.NopCloser(answer)); err != nil {
		return err
	}
	var content io.Reader = response
	switch {
	case f.request.Capabilities.Supports(capability.Sideband64k):
		content = sideband.NewDemuxer(sideband.Sideband64k, response)
	case f.request.Capabilities.Supports(capability.Sideband):
		content = sideband.NewDemuxer(sideband.Sideband, response)
	}
	_, err := io.Copy(pack, content)
	return err
}

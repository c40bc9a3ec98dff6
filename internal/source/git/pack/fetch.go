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
	// MayBeRefused is set if no ref points to the commit, and the server does not say that it serves such commits. Many
	// do so all the same.
	MayBeRefused bool
	// History is set if the whole history is requested.
	History bool
}

// Fetch plans a request for a commit without its history, or for an annotated tag with its commit.
func (r Refs) Fetch(object string) (Fetch, error) {
	f, offered, err := r.newFetch()
	if err != nil {
		return f, err
	}
	tip, isTip := r.TipAt(object)
	if isTip {
		object = tip.Object
	}
	f.request.Wants = []plumbing.Hash{plumbing.NewHash(object)}
	f.MayBeRefused = !isTip && !offered.Supports(capability.AllowReachableSHA1InWant)
	if offered.Supports(capability.Shallow) {
		f.request.Depth = packp.DepthCommits(1)
	}
	return f, nil
}

// FetchHistory plans a request for all that the branches and tags lead to, whichever commit is wanted of that.
func (r Refs) FetchHistory(string) (Fetch, error) {
	f, _, err := r.newFetch()
	if err != nil {
		return f, err
	}
	f.History = true
	for _, tip := range r.Tips {
		f.request.Wants = append(f.request.Wants, plumbing.NewHash(tip.Object))
	}
	return f, nil
}

// newFetch returns a request that wants nothing yet, and what the server offers.
func (r Refs) newFetch() (Fetch, *capability.List, error) {
	offered := capability.NewList()
	if err := offered.Decode([]byte(r.Capabilities)); err != nil {
		return Fetch{}, nil, err
	}
	f := Fetch{request: packp.NewUploadPackRequestFromCapabilities(offered)}
	f.request.Capabilities.Delete(capability.ThinPack)
	// The tags of a commit come with it, as they may be what is signed.
	for _, wanted := range []capability.Capability{capability.Shallow, capability.NoProgress, capability.IncludeTag} {
		if offered.Supports(wanted) {
			_ = f.request.Capabilities.Set(wanted) // It fails only on a capability that needs a value.
		}
	}
	return f, offered, nil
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

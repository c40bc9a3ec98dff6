package render

import (
	"encoding/gob"
	"encoding/json"
	"io"

	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/helmward/helmward/internal/adoption"
)

// pipe is one end of the connection between a parent and its child. Messages are JSON, as Helm's values are. They are
// wrapped in gob, which also carries a chart's files as they are.
type pipe struct {
	out *gob.Encoder
	in  *gob.Decoder
}

func newPipe(out io.Writer, in io.Reader) pipe {
	return pipe{gob.NewEncoder(out), gob.NewDecoder(in)}
}

func send[Message request | reply](p pipe, message Message) error {
	encoded, err := json.Marshal(message)
	if err != nil {
		return err
	}
	return p.out.Encode(encoded)
}

func receive[Message request | reply](p pipe) (message Message, err error) {
	var encoded []byte
	if err = p.in.Decode(&encoded); err == nil {
		err = json.Unmarshal(encoded, &message)
	}
	return message, err
}

// request is what a parent sends: a job, or what the child has asked for.
type request struct {
	Job       *Job   `json:",omitempty"`
	Digest    string `json:",omitempty"`
	HasLookup bool   `json:",omitempty"`
	// Stored, unless nil, is compared with the job, which is then not rendered.
	Stored *adoption.Revision `json:",omitempty"`
	// Capabilities is nil if they are those of the job before.
	Capabilities *chartutil.Capabilities `json:",omitempty"`
	// CachedCRDs are the chart's CRDs, if the parent has them from an earlier job.
	CachedCRDs *parsedCRDs `json:",omitempty"`
	// Weight is about the memory that the chart takes.
	Weight int64 `json:",omitempty"`

	Found   json.RawMessage `json:",omitempty"`
	Failure string          `json:",omitempty"`
}

// reply is what a child sends: the end of the job, or a question.
type reply struct {
	Result     *Result              `json:",omitempty"`
	Comparison *adoption.Comparison `json:",omitempty"`
	Error      *Error               `json:",omitempty"`
	// Oversized is true of a child that holds so much memory that it should be replaced.
	Oversized bool `json:",omitempty"`

	NeedsChart bool   `json:",omitempty"`
	Query      *Query `json:",omitempty"`
}

package render

import (
	"encoding/gob"
	"encoding/json"
	"io"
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

// receive also returns the length of the message.
func receive[Message request | reply](p pipe) (message Message, length int, err error) {
	var encoded []byte
	if err = p.in.Decode(&encoded); err == nil {
		err = json.Unmarshal(encoded, &message)
	}
	return message, len(encoded), err
}

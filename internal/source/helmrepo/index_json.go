package helmrepo

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/helmward/helmward/internal/yamlsize"
)

// streamJSON decodes an index one entry at a time. It returns false if the index has to be decoded whole, or if
// held is exceeded.
func streamJSON(content io.Reader, held *tally) (*index, bool) {
	input := &valueReader{from: content}
	stream, parsed := jsonStream{Decoder: json.NewDecoder(input), input: input, held: held}, &index{}
	ok := stream.object(func(key string) bool {
		// As in json.Unmarshal, the case of a key does not count.
		switch {
		case strings.EqualFold(key, "apiVersion"):
			return stream.Decode(&parsed.APIVersion) == nil
		case !strings.EqualFold(key, "entries"):
			return stream.Decode(&json.RawMessage{}) == nil
		case parsed.Entries != nil:
			return false
		}
		parsed.Entries = map[string][]entry{}
		return stream.object(func(name string) (ok bool) {
			held.addChart(name)
			parsed.Entries[name], ok = stream.entries()
			return ok
		})
	})
	if !ok {
		return nil, false
	}
	_, err := stream.Token()
	return parsed, errors.Is(err, io.EOF)
}

type jsonStream struct {
	*json.Decoder
	input *valueReader
	held  *tally
}

// object calls member to read the value of each key.
func (s jsonStream) object(member func(key string) bool) bool {
	return s.collection('{', func() bool {
		token, _ := s.Token()
		key, ok := token.(string)
		return ok && member(key)
	})
}

func (s jsonStream) entries() (entries []entry, ok bool) {
	ok = s.collection('[', func() bool {
		entries = append(entries, entry{})
		last := &entries[len(entries)-1]
		err := s.Decode(last)
		s.held.addVersions(*last)
		return !isMalformed(err)
	})
	return entries, ok
}

// collection reads an object or an array, and calls element for each member. It treats null as an empty collection.
func (s jsonStream) collection(opening json.Delim, element func() bool) bool {
	if token, err := s.Token(); token != opening {
		return token == nil && err == nil
	}
	for s.More() {
		s.input.read = yamlsize.Size{}
		if !element() || s.held.exceeded() {
			return false
		}
	}
	_, err := s.Token()
	return err == nil
}

// writeJSON encodes the index one entry at a time. json.Marshal would need several times the index's own memory.
func (i *index) writeJSON(w io.Writer) error {
	quoted := func(text string) []byte {
		encoded, _ := json.Marshal(text)
		return encoded
	}
	// A bufio.Writer remembers its first error and returns it from Flush, so the writes need no checks.
	buffered := bufio.NewWriterSize(w, 64<<10)
	_, _ = fmt.Fprintf(buffered, `{"apiVersion":%s,"etag":%s,"checksum":%s,"entries":{`,
		quoted(i.APIVersion), quoted(i.ETag), quoted(i.Checksum))
	encoder, comma := json.NewEncoder(buffered), ""
	for name, entries := range i.Entries {
		_, _ = fmt.Fprintf(buffered, "%s%s:[", comma, quoted(name))
		for at := range entries {
			if at > 0 {
				_ = buffered.WriteByte(',')
			}
			if err := encoder.Encode(&entries[at]); err != nil {
				return err
			}
		}
		_ = buffered.WriteByte(']')
		comma = ","
	}
	_, _ = buffered.WriteString("}}")
	return buffered.Flush()
}

package helm

import (
	"fmt"
	"slices"
)

// prune deletes the oldest records down to limit, but for those that are still needed.
func (s *Session) prune(c *cluster, limit int) error {
	history := s.History()
	if limit == 0 || len(history) <= limit {
		return nil
	}
	needed, err := c.needed(history)
	if err != nil {
		return err
	}
	for _, record := range history {
		if len(s.History()) > limit && !needed[record.Revision] {
			if err := s.remove(record.Revision); err != nil {
				return err
			}
		}
	}
	return nil
}

// needed are the last revision, the deployed one, one that a rollback may yet go to or has just undone, and each
// failed one that alone knows of some object or field.
func (c *cluster) needed(history History) (map[int]bool, error) {
	last := history.Last()
	needed := map[int]bool{last.Revision: true, last.RollbackTo: !last.Succeeded()}
	// A rollback has the old chart. While the source is down, only the revision that it undid tells which is wanted.
	if tried := history.Newest(func(r Record) bool { return r.Marked && r.RollbackTo == 0 }); tried != nil && last.RollbackTo > 0 {
		needed[tried.Revision] = true
	}
	if proven := history.Proven(last.Revision + 1); proven != nil {
		needed[proven.Revision] = true
	}
	// Those that stay anyway come first, so that no other stays for what they know too.
	live, known := slices.Clone(history.live()), map[trace]bool{}
	if deployed := history.Deployed(); deployed != nil {
		needed[deployed.Revision], live = true, append(live[1:], *deployed)
	}
	if len(live) == 1 {
		return needed, nil
	}
	for _, record := range slices.Backward(live) {
		stored, err := c.Stored(record.Revision)
		if err != nil {
			return nil, err
		}
		objects, err := c.build(stored.release.Manifest, false)
		if err != nil {
			return nil, err
		}
		hooks, err := c.leftHooks(stored)
		if err != nil {
			return nil, err
		}
		for _, info := range append(objects, hooks...) {
			walk("", objectOf(info).Object, func(path string) {
				if t := (trace{identify(info), path}); !known[t] {
					known[t], needed[record.Revision] = true, true
				}
			})
		}
	}
	return needed, nil
}

// trace is a field that a revision may have left on an object.
type trace struct {
	identity
	path string
}

// walk visits the path of a value and of all that is in it. An entry of a list goes by its name, if it has one.
func walk(path string, value any, visit func(path string)) {
	visit(path)
	switch value := value.(type) {
	case map[string]any:
		for key, field := range value {
			walk(path+"/"+key, field, visit)
		}
	case []any:
		for i, entry := range value {
			key := fmt.Sprint(i)
			if fields, ok := entry.(map[string]any); ok && fields["name"] != nil {
				key = fmt.Sprint(fields["name"])
			}
			walk(path+"/"+key, entry, visit)
		}
	}
}

// Package compat checks that nothing a release offered to programs is gone: no command, flag, CRD field, annotation or
// label key, Go name, metric or route. testdata/released.txt lists what has been released. This package's tests
// compare it with what a checkout shows, and the integration suite with what the running processes show.
//
// To add today's surface to the list, at a release:
//
//	RECORD_SURFACE=1 make test FOCUS="released surface"
package compat

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

// Surface is a list of facts, one to a line. A line begins with its Kind, goes on with a name, and may end with a
// colon and a type. Each enum value, label name and shorthand is a fact of its own, so adding one changes no line.
type Surface []string

// Kind is the first word of a fact.
type Kind string

// The kinds of facts.
const (
	Command Kind = "command"
	Flag    Kind = "flag"
	CRD     Kind = "crd"
	Key     Kind = "key"
	Go      Kind = "go"
	Metric  Kind = "metric"
	Route   Kind = "route"
)

// The kinds that are read from a checkout, and those that only a running process shows.
var (
	StaticKinds  = []Kind{Command, Flag, CRD, Key, Go}
	RunningKinds = []Kind{Metric, Route}
)

const typeSeparator = ": "

// Add adds a fact. An empty type promises the name alone.
func (s *Surface) Add(kind Kind, name, typ string) {
	fact := string(kind) + " " + name
	if typ != "" {
		fact += typeSeparator + typ
	}
	*s = append(*s, fact)
}

// Only returns the facts of these kinds.
func (s Surface) Only(kinds ...Kind) Surface {
	return slices.DeleteFunc(slices.Clone(s), func(fact string) bool {
		kind, _, _ := strings.Cut(fact, " ")
		return !slices.Contains(kinds, Kind(kind))
	})
}

// Broken describes each released fact that is gone today, or that has another type.
func Broken(released, today Surface) []string {
	typesToday := map[string]string{}
	for _, fact := range today {
		name, typ, _ := strings.Cut(fact, typeSeparator)
		typesToday[name] = typ
	}
	var broken []string
	for _, fact := range released {
		name, was, _ := strings.Cut(fact, typeSeparator)
		is, exists := typesToday[name]
		switch {
		case !exists:
			broken = append(broken, name+" is gone")
		case was == "" || is == was:
		case is == "":
			broken = append(broken, fmt.Sprintf("%s was %s, and has a type that no other module can name", name, was))
		default:
			broken = append(broken, fmt.Sprintf("%s was %s, and is %s", name, was, is))
		}
	}
	return broken
}

// Check fails if today's surface breaks a fact of these kinds in the file of released facts.
func Check(path string, today Surface, kinds ...Kind) error {
	released, err := load(path)
	if err != nil {
		return err
	}
	for _, kind := range kinds {
		if len(released.Only(kind)) == 0 {
			return fmt.Errorf("%s has no line of the kind %q, so nothing would be checked; restore the file", path, kind)
		}
	}
	return refuse(Broken(released.Only(kinds...), today))
}

// Recording tells whether the tests were asked to add today's surface to the released one.
func Recording() bool {
	return os.Getenv("RECORD_SURFACE") == "1"
}

// Record adds today's facts to the file. It never drops a promise: if one of these kinds is broken, it writes nothing.
func Record(path string, today Surface, kinds ...Kind) error {
	released, err := load(path)
	if err != nil {
		return err
	}
	if err := refuse(Broken(released.Only(kinds...), today)); err != nil {
		return err
	}
	all := slices.Concat(released, today.Only(kinds...))
	slices.Sort(all)
	return os.WriteFile(path, []byte(strings.Join(slices.Compact(all), "\n")+"\n"), 0o644)
}

func refuse(broken []string) error {
	if len(broken) == 0 {
		return nil
	}
	return fmt.Errorf("programs that were written against a release would break; keep the old beside the new:\n  %s",
		strings.Join(broken, "\n  "))
}

func load(path string) (Surface, error) {
	content, err := os.ReadFile(path)
	return lines(content), err
}

func lines(text []byte) Surface {
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
}

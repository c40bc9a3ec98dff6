package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/api/resource"
)

// checked is a flag whose text is parsed and checked when it is set.
type checked[T any] struct {
	target     *T
	kind, text string
	parse      func(string) (T, error)
}

func (c *checked[T]) String() string { return c.text }
func (c *checked[T]) Type() string   { return c.kind }

func (c *checked[T]) Set(text string) (err error) {
	c.text = text
	*c.target, err = c.parse(text)
	return err
}

// addFlag takes a name, or a name and a letter as "output,o".
func addFlag[T any](flags *pflag.FlagSet, value *checked[T], name, initial, usage string) {
	if err := value.Set(initial); err != nil {
		panic(err)
	}
	long, short, _ := strings.Cut(name, ",")
	flags.VarP(value, long, short, usage)
}

func sizeFlag(flags *pflag.FlagSet, target *int64, name, initial, usage string) {
	addFlag(flags, &checked[int64]{target: target, kind: "size", parse: func(text string) (int64, error) {
		size, err := resource.ParseQuantity(text)
		if err != nil || size.Sign() <= 0 {
			return 0, errors.New("must be a size above zero, such as 50Mi")
		}
		return size.Value(), nil
	}}, name, initial, usage)
}

func countFlag(flags *pflag.FlagSet, target *int, name, initial, usage string) {
	addFlag(flags, &checked[int]{target: target, kind: "int", parse: func(text string) (int, error) {
		count, err := strconv.Atoi(text)
		if err != nil || count < 1 {
			return 0, errors.New("must be a whole number, 1 or more")
		}
		return count, nil
	}}, name, initial, usage)
}

func durationFlag(flags *pflag.FlagSet, target *time.Duration, name, initial, usage string) {
	addFlag(flags, &checked[time.Duration]{target: target, kind: "duration", parse: func(text string) (time.Duration, error) {
		length, err := time.ParseDuration(text)
		if err != nil || length < time.Second {
			return 0, errors.New("must be a duration of 1s or more, such as 30s or 3m")
		}
		return length, nil
	}}, name, initial, usage)
}

// choiceFlag has the first choice as its default.
func choiceFlag(flags *pflag.FlagSet, target *string, name, usage string, choices ...string) {
	addFlag(flags, &checked[string]{target: target, kind: strings.Join(choices, "|"), parse: func(text string) (string, error) {
		if !slices.Contains(choices, text) {
			return "", fmt.Errorf("must be one of %s", strings.Join(choices, ", "))
		}
		return text, nil
	}}, name, choices[0], usage)
}

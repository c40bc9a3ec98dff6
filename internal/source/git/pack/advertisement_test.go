package pack_test

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/helmward/helmward/internal/source/git/pack"
)

// advertising lists HEAD, and so many refs with this prefix.
func advertising(prefix string, count int) *bytes.Buffer {
	var text bytes.Buffer
	write := func(name string) {
		line := strings.Repeat("a", 40) + " " + name + "\n"
		fmt.Fprintf(&text, "%04x%s", len(line)+4, line)
	}
	write("HEAD\x00shallow")
	for i := range count {
		write(fmt.Sprint(prefix, i))
	}
	text.WriteString("0000")
	return &text
}

func TestOnlyBranchesAndTagsCountTowardsTheLimit(t *testing.T) {
	if refs, err := pack.ReadRefs(advertising("refs/pull/", 600_000)); err != nil || len(refs.Tips) != 1 {
		t.Errorf("pull requests: got %d refs, %v", len(refs.Tips), err)
	}
	if _, err := pack.ReadRefs(advertising("refs/tags/", 600_000)); !errors.Is(err, pack.ErrTooManyRefs) {
		t.Errorf("tags: got %v", err)
	}
}

func TestCopyRefsLeavesWhatFollows(t *testing.T) {
	connection, copied := advertising("refs/heads/", 2), &bytes.Buffer{}
	want := connection.String()
	connection.WriteString("0008NAK\n")
	if err := pack.CopyRefs(copied, connection); err != nil || copied.String() != want || connection.Len() != 8 {
		t.Errorf("copied %q and left %q, %v", copied, connection, err)
	}
}

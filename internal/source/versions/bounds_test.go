package versions_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/helmward/helmward/internal/source/versions"
)

func TestALongRangeIsNotTriedOnEveryVersionOfALongList(t *testing.T) {
	list := make([]string, 50_000)
	for i := range list {
		list[i] = fmt.Sprint("2.0.", len(list)-i)
	}
	if at, err := versions.Pick("web", ">=2 <2.0.2", list); err != nil || list[at] != "2.0.1" {
		t.Errorf("a short range: got %s, %v", list[at], err)
	}
	_, err := versions.Pick("web", strings.Repeat(">1 ", 99)+"<1", list)
	if err == nil || !strings.Contains(err.Message, "newest 5000 versions") {
		t.Errorf("a long range: got %v", err)
	}
}

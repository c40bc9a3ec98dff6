package webhook

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	utilnet "k8s.io/apimachinery/pkg/util/net"
)

func TestEveryWarningIsOneThatTheAPIServerPassesOn(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"word ", "\n", "\r\n", "\t", "\x00", "\x1b", "\xff", "é", strings.Repeat("long ", 100)}
	for range 300 {
		warnings := make([]string, random.IntN(60))
		for i := range warnings {
			warnings[i] = fmt.Sprintf("<%d> ", i)
			for range random.IntN(20) {
				warnings[i] += pieces[random.IntN(len(pieces))]
			}
			warnings[i] += " the way out"
		}
		shown, length := deliverable(warnings), 0
		for i, text := range shown {
			length += utf8.RuneCountInString(text)
			if _, err := utilnet.NewWarningHeader(299, "", text); err != nil {
				t.Fatalf("%q: %v", text, err)
			}
			counts := i == len(shown)-1 && len(shown) < len(warnings)
			if counts && !strings.Contains(text, fmt.Sprint(len(warnings)-i, " more")) {
				t.Fatalf("%d warnings became %d, and the last is %q", len(warnings), len(shown), text)
			}
			if !counts && (!strings.HasPrefix(text, fmt.Sprintf("<%d>", i)) || !strings.HasSuffix(text, "the way out")) {
				t.Fatalf("warning %d became %q", i, text)
			}
		}
		if length > warningsBudget {
			t.Fatalf("%d warnings take %d characters", len(shown), length)
		}
	}
}

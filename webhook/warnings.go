package webhook

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

const (
	// warningsBudget is in characters. The API server drops the warnings of a request past 4096, and others may warn too.
	warningsBudget = 3600
	// shortestWarning is the least that a warning is cut to.
	shortestWarning = 100
)

// deliverable returns the warnings in a form that the API server passes on. It drops one with a control character.
func deliverable(warnings []string) []string {
	var lines [][]rune
	for _, text := range warnings {
		words := strings.FieldsFunc(strings.ToValidUTF8(text, "?"), separates)
		line := []rune(strings.Join(words, " "))
		if !slices.ContainsFunc(lines, func(other []rune) bool { return slices.Equal(line, other) }) {
			lines = append(lines, line)
		}
		if len(lines) > warningsBudget/shortestWarning {
			rest := len(warnings) - len(lines) + 2
			lines = append(lines[:len(lines)-2], []rune(fmt.Sprintf("and up to %d more warnings; `helmward diff` shows them all", rest)))
			break
		}
	}
	shown, limit := make([]string, len(lines)), fairLength(lines)
	for i, line := range lines {
		if len(line) > limit {
			// The end stays, as it has the way out.
			line = slices.Concat(line[:limit*2/3], []rune{'…'}, line[len(line)-limit/3+1:])
		}
		shown[i] = string(line)
	}
	return shown
}

func separates(r rune) bool {
	return unicode.IsSpace(r) || unicode.IsControl(r)
}

// fairLength returns the length to which the longest lines must be cut for all to fit the budget.
func fairLength(lines [][]rune) int {
	left := warningsBudget
	for i, line := range slices.SortedFunc(slices.Values(lines), func(a, b []rune) int { return len(a) - len(b) }) {
		if share := left / (len(lines) - i); len(line) > share {
			return share
		}
		left -= len(line)
	}
	return warningsBudget
}

package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
)

// Finding is an error or a warning about a place in a file.
type Finding struct {
	Severity string `json:"severity"`
	File     string `json:"file"`
	Line     int    `json:"line"`
	Object   string `json:"object"`
	Field    string `json:"field,omitempty"`
	Message  string `json:"message"`
}

const severityError, severityWarning = "error", "warning"

func (f Finding) String() string {
	return fmt.Sprintf("%s:%d: %s: %s: %s", f.File, f.Line, f.Severity, f.Object, strings.TrimPrefix(f.Field+": "+f.Message, ": "))
}

// Report is the result of validation.
type Report struct {
	Valid bool `json:"valid"`
	// Checked counts the objects of Helmward's API.
	Checked  int       `json:"checked"`
	Findings []Finding `json:"findings"`
	// Unchecked says what needs a cluster, and so was left out.
	Unchecked []string `json:"unchecked,omitempty"`
	// Faulty is false if all errors are of sources that did not answer, so that nothing is known to be wrong.
	Faulty bool `json:"-"`
}

// FailOnWarnings makes a report with any finding invalid.
func (r *Report) FailOnWarnings() {
	if slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Severity == severityWarning }) {
		r.Valid, r.Faulty = false, true
	}
}

// The formats of output besides plain text.
const (
	FormatJSON = "json"
	FormatYAML = "yaml"
	// FormatGitHub is the workflow commands by which GitHub Actions shows a finding beside its line.
	FormatGitHub = "github"
)

var (
	escapeMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	escapeProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

func (f Finding) annotation() string {
	return fmt.Sprintf("::%s file=%s,line=%d,title=%s::%s", f.Severity, escapeProperty.Replace(filepath.ToSlash(filepath.Clean(f.File))), f.Line,
		escapeProperty.Replace(f.Object), escapeMessage.Replace(strings.TrimPrefix(f.Field+": "+f.Message, ": ")))
}

// Write prints a report, as JSON or else as a line for each finding.
func (r Report) Write(out io.Writer, format string) error {
	if format == FormatJSON {
		encoder := json.NewEncoder(out)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		return encoder.Encode(r)
	}
	var text strings.Builder
	counts := map[string]int{}
	for _, finding := range r.Findings {
		if format == FormatGitHub {
			fmt.Fprintln(&text, finding.annotation())
		} else {
			fmt.Fprintln(&text, finding)
		}
		counts[finding.Severity]++
	}
	for _, part := range r.Unchecked {
		fmt.Fprintln(&text, "not checked:", part)
	}
	_, err := fmt.Fprintf(out, "%sobjects checked: %d, errors: %d, warnings: %d\n", &text, r.Checked, counts[severityError], counts[severityWarning])
	return err
}

package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/fatih/color"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/reconciler"
)

// printOutlook fails if the release cannot go ahead.
func printOutlook(out io.Writer, release *v1.HelmRelease, outlook reconciler.Outlook) error {
	var t table
	switch pending := release.Status.Pending; {
	case pending != nil && pending.ID == outlook.ID && outlook.Held == "":
		addPending(&t, pending)
	case outlook.Held != "":
		t.row("Held:", outlook.Held)
		fallthrough
	case outlook.ID != "":
		t.row("ID:", outlook.ID)
	}
	if outlook.Takeover != "" {
		t.row("Takeover:", outlook.Takeover)
	}
	if outlook.Restarts != "" {
		t.row("Restarts:", outlook.Restarts)
	}
	if outlook.Unread != "" {
		t.row("Not compared:", outlook.Unread+", which you may not read")
	}
	if outlook.Diff != "" && !outlook.Blocked && (outlook.Action == "" || outlook.Action == "adopt") {
		t.row("Drift:", "the live objects differ from the deployed manifest")
	}
	text := color.New(color.Bold).Sprint(client.ObjectKeyFromObject(release).String()+": "+headline(outlook)) + "\n"
	if len(t.lines) > 0 {
		text += t.String()
	}
	_, err := fmt.Fprint(out, text, coloured(outlook.Diff))
	if err == nil && outlook.Blocked {
		return errors.New("see above")
	}
	return err
}

// differs is true if something would be deployed, or if a live diff has found drift.
func differs(o reconciler.Outlook) bool {
	return o.Action != "" || o.Diff != ""
}

func headline(o reconciler.Outlook) string {
	switch {
	case o.Blocked:
		return "cannot go ahead: " + o.Message
	case o.Action == "":
		return "no upgrade: " + o.Message
	case o.HashChanged && o.DigestChanged:
		return "would " + o.Action + ", as the spec hash and the chart digest change: " + o.Message
	case o.HashChanged:
		return "would " + o.Action + ", as the spec hash changes: " + o.Message
	case o.DigestChanged:
		return "would " + o.Action + ", as the chart digest changes: " + o.Message
	default:
		return "would " + o.Action + ": " + o.Message
	}
}

func coloured(diff string) string {
	colours := map[byte]*color.Color{'+': color.New(color.FgGreen), '-': color.New(color.FgRed), '@': color.New(color.FgCyan)}
	var text strings.Builder
	for line := range strings.Lines(diff) {
		if colour := colours[line[0]]; colour != nil {
			line = colour.Sprint(strings.TrimSuffix(line, "\n")) + "\n"
		}
		text.WriteString(line)
	}
	return text.String()
}

package record

import (
	"encoding/base64"
	"encoding/json"
	"slices"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/release"

	"github.com/helmward/helmward/internal/redact"
)

// LookupFile says where a revision's manifest and hooks quote Secrets that `lookup` has read. Those may have changed
// or gone by the time that the revision is tested, rolled back to or uninstalled. It is among the files of the stored
// chart, because that is a part of a record that Helm's command line keeps, and copies in a rollback.
const LookupFile = "helmward.io/looked-up.json"

// renderedTexts returns the manifest and the hooks of a revision.
func renderedTexts(content *release.Release) []string {
	texts := []string{content.Manifest}
	for _, hook := range content.Hooks {
		texts = append(texts, hook.Manifest)
	}
	return texts
}

// NoteLookedUp adds the LookupFile to a revision, if it quotes any of these secrets.
func NoteLookedUp(content *release.Release, secrets redact.Secrets) {
	texts := renderedTexts(content)
	quoted, noted := map[string][]redact.Span{}, map[string]bool{}
	for i, spans := range secrets.Find(texts) {
		key := Token(texts[i])
		for _, span := range spans {
			if part := texts[i][span.Start:span.End]; !noted[part] {
				noted[part] = true
				quoted[key] = append(quoted[key], span)
			}
		}
	}
	if len(quoted) > 0 {
		encoded, _ := json.Marshal(quoted) // Strings and numbers can be written.
		content.Chart.Files = append(slices.Clip(content.Chart.Files), &chart.File{Name: LookupFile, Data: encoded})
	}
}

// LookedUp returns the texts that NoteLookedUp has noted. A chart may bring a file of that name itself, so all count.
func LookedUp(content *release.Release) (secrets redact.Secrets) {
	for _, file := range content.Chart.Files {
		var quoted map[string][]redact.Span
		if file == nil || file.Name != LookupFile || json.Unmarshal(file.Data, &quoted) != nil {
			continue
		}
		for _, text := range renderedTexts(content) {
			secrets = append(secrets, partsOf(text, quoted[Token(text)])...)
		}
	}
	return secrets
}

// partsOf skips a span that overlaps the one before, so that no record yields more than its own size.
func partsOf(text string, spans []redact.Span) (parts []string) {
	end := 0
	for _, span := range spans {
		if span.Start < end || span.End < span.Start || span.End > len(text) {
			continue
		}
		end = span.End
		parts = append(parts, text[span.Start:span.End])
		if plain, err := base64.StdEncoding.DecodeString(text[span.Start:span.End]); err == nil {
			parts = append(parts, string(plain))
		}
	}
	return parts
}

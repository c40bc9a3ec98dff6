package inputs

import (
	"testing"
	"time"

	"github.com/helmward/helmward/internal/source"
)

func TestFilesThatExpireWithinASecondArePolledTogether(t *testing.T) {
	now, running := time.Now(), make(chan struct{})
	after := func(wait time.Duration) download { return download{expiry: source.Expiry{At: now.Add(wait)}} }
	const ms = time.Millisecond
	for name, c := range map[string]struct {
		downloads []download
		want      source.Expiry
	}{
		"no file on the web": {downloads: []download{{}, {}}},
		"one file":           {[]download{{}, after(time.Minute)}, after(time.Minute).expiry},
		"close together":     {[]download{after(5 * ms), after(900 * ms), after(0)}, after(900 * ms).expiry},
		"the first is not put off again and again": {
			[]download{after(0), after(600 * ms), after(1200 * ms), after(time.Minute)}, after(600 * ms).expiry,
		},
		"one is being fetched": {
			[]download{after(0), {expiry: source.Expiry{Fetched: running}}}, source.Expiry{At: now, Fetched: running},
		},
	} {
		if got := commonExpiry(c.downloads); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

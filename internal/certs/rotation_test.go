package certs

import (
	"bytes"
	"testing"
	"time"
)

var start = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func TestWhatIsServedIsAlwaysTrusted(t *testing.T) {
	r := rotation{host: "webhook.example.svc", lifetime: 90 * 24 * time.Hour}
	var (
		data, before      map[string][]byte
		now, trustedSince = start, start
		renewals          int
	)
	for now.Before(start.AddDate(1, 0, 0)) {
		next, pause, err := r.advance(data, now, now.Sub(trustedSince))
		if err != nil {
			t.Fatal(err)
		}
		if !bytes.Equal(next[keyBundle], data[keyBundle]) {
			trustedSince = now
		}
		if data["tls.crt"] != nil && !bytes.Equal(next["tls.crt"], data["tls.crt"]) {
			if renewals, before = renewals+1, data; now.Sub(trustedSince) < time.Minute {
				t.Fatalf("at %s a certificate is served whose CA was added %s ago", now, now.Sub(trustedSince))
			}
		}
		if data, now = next, now.Add(pause); data["tls.crt"] != nil && r.usable(data["tls.crt"], data["tls.key"], data, now) == nil {
			t.Fatalf("at %s the certificate is of no use", now)
		}
		if before != nil && r.usable(before["tls.crt"], before["tls.key"], data, now.Add(-pause)) == nil {
			t.Fatalf("at %s a replica that lags is not trusted", now)
		}
		before = nil
	}
	if cas := bytes.Count(data[keyBundle], []byte("BEGIN")); renewals != 6 || cas != trustedCAs {
		t.Errorf("%d renewals in a year, and %d CAs in the bundle", renewals, cas)
	}
}

func TestACertificateOfNoUseIsReplacedWithoutDelay(t *testing.T) {
	settled := func(r rotation, data map[string][]byte, now time.Time) map[string][]byte {
		for pause := time.Duration(0); pause == 0; {
			var err error
			if data, pause, err = r.advance(data, now, 0); err != nil {
				t.Fatal(err)
			}
		}
		return data
	}
	r := rotation{host: "webhook.example.svc", lifetime: time.Hour}
	for why, data := range map[string]map[string][]byte{
		"expired":          settled(r, nil, start.Add(-2*time.Hour)),
		"for another name": settled(rotation{host: "other.example.svc", lifetime: time.Hour}, nil, start),
		"garbled":          {"tls.crt": []byte("x"), "tls.key": []byte("y"), keyBundle: []byte("z")},
	} {
		if mended := settled(r, data, start); r.usable(mended["tls.crt"], mended["tls.key"], mended, start) == nil {
			t.Errorf("%s: not replaced", why)
		}
	}
}

func TestTheOverlapDoesNotOutlastTheCertificate(t *testing.T) {
	const host = "webhook.example.svc"
	var data map[string][]byte
	now, trustedSince := start, start
	// The first certificate has 20 seconds left when the lifetime, and with it the overlap, is raised.
	for r := (rotation{host: host, lifetime: 20 * time.Second}); now.Before(start.Add(time.Hour)); {
		if data["tls.crt"] != nil {
			r.lifetime = 24 * time.Hour
		}
		next, pause, err := r.advance(data, now, now.Sub(trustedSince))
		if err != nil {
			t.Fatal(err)
		}
		if data, now = next, now.Add(pause); pause > 0 && r.usable(data["tls.crt"], data["tls.key"], data, now) == nil {
			t.Fatalf("the certificate has expired by %s", now)
		}
	}
}

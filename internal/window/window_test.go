package window

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	v1 "github.com/helmward/helmward/api/v1"
)

func written(kind v1.WindowType, schedule string, length time.Duration, zone string) v1.Window {
	w := v1.Window{Type: kind, Schedule: schedule, TimeZone: zone}
	w.Duration.Duration = length
	return w
}

func setOf(t *testing.T, windows ...v1.Window) Set {
	t.Helper()
	set, errs := Parse(windows, field.NewPath("windows"))
	if len(errs) > 0 {
		t.Fatal(errs)
	}
	return set
}

func utc(text string) time.Time {
	at, err := time.Parse("2006-01-02 15:04", text)
	if err != nil {
		panic(err)
	}
	return at
}

func TestOpening(t *testing.T) {
	const berlin = "Europe/Berlin"
	allow := func(schedule string, length time.Duration, zone string) v1.Window {
		return written(v1.WindowAllow, schedule, length, zone)
	}
	deny := func(schedule string, length time.Duration, zone string) v1.Window {
		return written(v1.WindowDeny, schedule, length, zone)
	}
	nightly := allow("0 2 * * 1-5", 2*time.Hour, berlin)
	// Berlin skips 02:00 to 03:00 on 2026-03-29, and repeats that hour on 2026-10-25. Both are at 01:00 UTC.
	for _, c := range []struct {
		why, from, want string
		windows         []v1.Window
	}{
		{"no windows are always open", "2026-01-05 12:00", "2026-01-05 12:00", nil},
		{"an Allow closes other times", "2026-01-05 12:00", "2026-01-06 01:00", []v1.Window{nightly}},
		{"it is open at its start", "2026-01-06 01:00", "2026-01-06 01:00", []v1.Window{nightly}},
		{"and in its last minute", "2026-01-06 02:59", "2026-01-06 02:59", []v1.Window{nightly}},
		{"and closed at its end", "2026-01-09 03:00", "2026-01-12 01:00", []v1.Window{nightly}},
		{"summer time moves it", "2026-03-27 12:00", "2026-03-30 00:00", []v1.Window{nightly}},
		{"no zone is UTC", "2026-07-01 00:00", "2026-07-01 02:00", []v1.Window{allow("0 2 * * *", time.Hour, "")}},
		{"any Allow is enough", "2026-01-05 12:00", "2026-01-05 14:00", []v1.Window{nightly, allow("0 14 * * *", time.Hour, "")}},
		{"Deny wins", "2026-01-06 01:00", "2026-01-06 02:30", []v1.Window{nightly, deny("30 0 * * *", 2*time.Hour, "")}},
		{"a Deny alone leaves other times open", "2026-01-05 12:00", "2026-01-05 12:00", []v1.Window{deny("0 0 * * 6", 48*time.Hour, "")}},
		{"Denies that touch are one", "2026-01-10 12:00", "2026-01-12 00:00", []v1.Window{deny("0 0 * * 6,0", 24*time.Hour, "")}},
		{"so is one for each minute", "2026-01-10 00:00", "2026-01-12 00:00", []v1.Window{deny("* * * * 6,0", time.Minute, "")}},
		{"a month of them", "2026-12-01 00:00", "2027-01-01 00:59", []v1.Window{deny("* * * 12 *", time.Hour, "")}},
		{"either day matches", "2026-01-06 00:00", "2026-01-09 00:00", []v1.Window{allow("0 0 13 * FRI", time.Hour, "")}},
		{"a leap day", "2026-01-01 00:00", "2028-02-29 00:00", []v1.Window{allow("0 0 29 2 *", time.Hour, "")}},
		{"a skipped start comes an hour later", "2026-03-28 12:00", "2026-03-29 01:30", []v1.Window{allow("30 2 * * *", 10*time.Minute, berlin)}},
		{"and lasts as long", "2026-03-29 01:39", "2026-03-29 01:39", []v1.Window{allow("30 2 * * *", 10*time.Minute, berlin)}},
		{"a repeated start comes twice", "2026-10-25 00:45", "2026-10-25 01:30", []v1.Window{allow("30 2 * * *", 10*time.Minute, berlin)}},
		{"a duration is time that passes", "2026-03-28 12:00", "2026-03-29 23:00", []v1.Window{deny("0 0 * * 6", 48*time.Hour, berlin)}},
		{"the end of a leap year", "2040-12-31 12:00", "2041-01-01 01:00", []v1.Window{nightly}},
	} {
		if got, found := Opening(utc(c.from), setOf(t, c.windows...)); !found || !got.Equal(utc(c.want)) {
			t.Errorf("%s: got %s, %t, want %s", c.why, got.UTC(), found, c.want)
		}
	}
}

func TestEachSetMustBeOpen(t *testing.T) {
	mornings, mondays := written(v1.WindowAllow, "0 6 * * *", time.Hour, ""), written(v1.WindowAllow, "0 0 * * 1", 24*time.Hour, "")
	if got, _ := Opening(utc("2026-01-06 06:30"), setOf(t, mornings), setOf(t, mondays)); !got.Equal(utc("2026-01-12 06:00")) {
		t.Errorf("got %s", got)
	}
	evenings, from := written(v1.WindowAllow, "0 18 * * *", time.Hour, ""), utc("2026-01-06 06:30")
	if got, found := Opening(from, setOf(t, mornings), setOf(t, evenings)); found || !got.After(from) {
		t.Errorf("sets that are never open together: got %s, %t", got, found)
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct{ schedule, zone, want string }{
		{"0 2 * * *", "Europe/Berlni", "windows[0].timeZone"},
		{"0 2 * * *", "Local", "unknown time zone"},
		{"0 2 * * *", "../../etc/passwd", "unknown time zone"},
		{"0 0 30 2 *", "", "never comes"},
		{"0 0 31 4,6 *", "", "never comes"},
		{"0 2 * *", "", "windows[0].schedule"},
		{"0 0 2 * * *", "", "write minute, hour"},
		{"61 * * * *", "", "write minute, hour"},
		{"@every 1h", "", "write minute, hour"},
		{"TZ=", "", "belongs in timeZone"},
		{"CRON_TZ=Asia/Tokyo 0 2 * * *", "", "belongs in timeZone"},
	} {
		set, errs := Parse([]v1.Window{written(v1.WindowAllow, c.schedule, time.Hour, c.zone)}, field.NewPath("windows"))
		if set != nil || len(errs) != 1 || !strings.Contains(errs[0].Error(), c.want) {
			t.Errorf("%q in %q: got %v, want %s", c.schedule, c.zone, errs, c.want)
		}
	}
}

// clockRule is a window that a test can follow by looking at the clock each minute.
type clockRule struct {
	allows               bool
	minute, hour, length int
	zone                 *time.Location
}

func (r clockRule) startsAt(at time.Time) bool {
	shows := func(clock time.Time) bool { return clock.Minute() == r.minute && clock.Hour() == r.hour }
	_, now := at.In(r.zone).Zone()
	for back := 30 * time.Minute; back <= longestSkip; back += 30 * time.Minute {
		_, before := at.Add(-back).In(r.zone).Zone()
		if time.Duration(now-before)*time.Second == back && shows(at.In(time.FixedZone("", before))) {
			return true
		}
	}
	return shows(at.In(r.zone))
}

// The zones change their clocks at night, at midnight, by half an hour and by two hours.
func TestWindowsAgreeWithTheClockAcrossItsChanges(t *testing.T) {
	const day = 24 * 60
	zones := []string{"Europe/Berlin", "America/New_York", "America/Santiago", "America/Havana", "Australia/Lord_Howe", "Antarctica/Troll"}
	for seed := range uint64(120) {
		random := rand.New(rand.NewPCG(seed, 0))
		zone, err := time.LoadLocation(zones[int(seed)%len(zones)])
		if err != nil {
			t.Fatal(err)
		}
		_, change := time.Date(2026, time.Month(2+6*random.IntN(2)), 1, 0, 0, 0, 0, zone).ZoneBounds()
		minute := func(i int) time.Time { return change.Add(time.Duration(i-2*day) * time.Minute) }

		var windows []v1.Window
		allowed, denied, hasAllow := make([]bool, 5*day), make([]bool, 5*day), false
		for range 1 + random.IntN(3) {
			r := clockRule{random.IntN(2) == 0, 15 * random.IntN(4), (23 + random.IntN(6)) % 24, 1 + random.IntN(300), zone}
			kind, covered := v1.WindowDeny, denied
			if r.allows {
				kind, covered, hasAllow = v1.WindowAllow, allowed, true
			}
			windows = append(windows, written(kind, fmt.Sprintf("%d %d * * *", r.minute, r.hour), time.Duration(r.length)*time.Minute, zone.String()))
			for start := 0; start < 4*day; start += 15 {
				for i := start; i < start+r.length && r.startsAt(minute(start)); i++ {
					covered[i] = true
				}
			}
		}
		isOpen := func(i int) bool { return !denied[i] && (allowed[i] || !hasAllow) }

		set := setOf(t, windows...)
		for i := 2*day - 360 + random.IntN(7); i < 2*day+360; i += 7 {
			next := i
			for next < 4*day && isOpen(next) == isOpen(i) {
				next++
			}
			at := minute(i).Add(time.Duration(random.IntN(60_000)) * time.Millisecond)
			if set.closedUntil(at).IsZero() != isOpen(i) {
				t.Fatalf("seed %d, %+v at %s: want open to be %t", seed, windows, at, isOpen(i))
			}
			if until := set.OpenUntil(at); isOpen(i) && (!until.After(at) || next < 4*day && until.After(minute(next))) {
				t.Fatalf("seed %d, %+v at %s: open until %s, and it closes at %s", seed, windows, at, until, minute(next))
			}
			if isOpen(i) || next == 4*day {
				continue
			}
			if got, _ := Opening(at, set); !got.Equal(minute(next)) {
				t.Fatalf("seed %d, %+v at %s: opens at %s, want %s", seed, windows, at, got, minute(next))
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("0 2 * * 1-5", "Europe/Berlin")
	f.Add("*/7 22-2 29 FEB FRI-MON", "America/Santiago")
	f.Add("TZ=", "")
	f.Fuzz(func(t *testing.T, schedule, zone string) {
		set, errs := Parse([]v1.Window{written(v1.WindowAllow, schedule, time.Hour, zone)}, field.NewPath("windows"))
		from := utc("2026-03-29 00:30")
		if at, found := Opening(from, set); len(errs) == 0 && (!found || at.Before(from)) {
			t.Errorf("an Allow that was accepted opens at %s, %t", at, found)
		}
	})
}

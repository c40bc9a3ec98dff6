// Package window tells when recurring windows allow a change. It reads no clock.
package window

import (
	"errors"
	"strings"
	"time"
	_ "time/tzdata" // The image has no zone files.

	cron "github.com/netresearch/go-cron"
	"k8s.io/apimachinery/pkg/util/validation/field"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/schedule"
)

// longestSkip is the most that a change of the clock leaves out, in any zone.
const longestSkip = 2 * time.Hour

// As in every cron, a day matches if either the day of the month or the day of the week does.
var parser = cron.MustNewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.DowOrDom)

// leapYear begins the five years in which a schedule must come.
var leapYear = time.Date(2024, time.January, 1, 0, 0, 0, 0, time.UTC)

type window struct {
	allows   bool
	starts   cron.Schedule
	duration time.Duration
	zone     *time.Location
}

// Parse returns the set of some windows, or what is wrong with them.
func Parse(written []v1.Window, path *field.Path) (set Set, errs field.ErrorList) {
	for i, one := range written {
		starts, err := parseSchedule(one.Schedule)
		if err != nil {
			errs = append(errs, field.Invalid(path.Index(i).Child("schedule"), one.Schedule, err.Error()))
		}
		zone, err := time.LoadLocation(one.TimeZone)
		if err != nil || zone == time.Local {
			errs = append(errs, field.Invalid(path.Index(i).Child("timeZone"), one.TimeZone,
				"unknown time zone; write one such as Europe/Berlin, or leave it out for UTC"))
		}
		set = append(set, window{allows: one.Type == v1.WindowAllow, starts: starts, duration: one.Duration.Duration, zone: zone})
	}
	if len(errs) > 0 {
		return nil, errs
	}
	return set, nil
}

func parseSchedule(text string) (cron.Schedule, error) {
	const advice = `; write minute, hour, day of the month, month and day of the week, as in "0 2 * * 1-5"`
	if strings.Contains(text, "=") {
		return nil, errors.New("the zone belongs in timeZone" + advice)
	}
	starts, err := parser.Parse(text)
	if err != nil {
		return nil, errors.New(err.Error() + advice)
	}
	if starts.Next(leapYear).IsZero() {
		return nil, errors.New("this time never comes, as none of those months has that day")
	}
	return starts, nil
}

// nextStart returns the first start after a time. A start in an hour that the clock skips comes as if the clock had not
// changed yet, and one in an hour that it repeats comes twice.
//
// The library's answers around a change of the clock contradict each other. So it is asked once for each stretch of time
// in which the zone has one offset.
func (w window) nextStart(after time.Time) (first time.Time) {
	for from := after.Add(-longestSkip); ; {
		offset, end := w.stretchAt(from)
		start := w.starts.Next(schedule.Latest(after, from.Add(-time.Second)).In(time.FixedZone("", offset)))
		if start.IsZero() || end.IsZero() {
			return schedule.Earliest(first, start)
		}
		_, nextOffset := end.Zone()
		if skipped := time.Duration(max(nextOffset-offset, 0)) * time.Second; start.Before(end.Add(skipped)) {
			first = schedule.Earliest(first, start)
		}
		if !first.IsZero() && !first.After(end) {
			return first
		}
		from = end
	}
}

// stretchAt returns the zone's offset in seconds, and when that may end. The end is zero if it never does.
func (w window) stretchAt(at time.Time) (offset int, end time.Time) {
	local := at.In(w.zone)
	_, offset = local.Zone()
	_, end = local.ZoneBounds()
	if !end.IsZero() && !end.After(at) {
		// Go ends a stretch a day early in a leap year.
		return offset, local.Add(24 * time.Hour)
	}
	return offset, end
}

// lastsUntil returns a time until which the window lasts at least, or zero if it does not cover the given one.
func (w window) lastsUntil(at time.Time) time.Time {
	// Try the last minute first: for a schedule that starts every minute, that gives the latest end.
	for _, back := range []time.Duration{min(time.Minute, w.duration), w.duration} {
		if start := w.nextStart(at.Add(-back)); !start.IsZero() && !start.After(at) {
			return start.Add(w.duration)
		}
	}
	return time.Time{}
}

package main

import (
	"errors"
	"fmt"

	v1 "github.com/helmward/helmward/api/v1"
)

// The reasons for a revision.
const (
	firstInstall       = "first install"
	changedFingerprint = "changed fingerprint"
	configuredRollback = "configured rollback"
	configuredRetry    = "configured retry"
	interruptedAction  = "interrupted action"
)

// explain says why a new revision may be made. It goes by the chart and the values in the records, not by the
// fingerprints or the cause that Helmward wrote on them.
func (b *book) explain(next *revision) (string, error) {
	last, tried := b.last(), b.tried()
	switch {
	case last == nil:
		return firstInstall, nil
	case next.number != last.number+1:
		return "", fmt.Errorf("it follows revision %d", last.number)
	case last.pending():
		return "", fmt.Errorf("revision %d is still %s", last.number, last.status)
	case next.rollback:
		return b.explainRollback(next, last)
	case next.behind(tried.inputs):
		return "", fmt.Errorf("it goes back from %s", tried.inputs)
	case next.inputs != tried.inputs:
		return changedFingerprint, nil
	case tried.succeeded:
		return "", fmt.Errorf("revision %d had deployed just that", tried.number)
	case tried.cutShort:
		return b.explainRepetition(tried)
	}
	// Each edit of the spec renews the budget.
	if refusals := b.refusals(next.inputs); refusals >= tries(b.release)*b.specs[next.edit] {
		return "", fmt.Errorf("it has failed %d times, and no retry is left", refusals)
	}
	return configuredRetry, nil
}

func (b *book) explainRollback(next, last *revision) (string, error) {
	good := b.rollbackTarget()
	switch {
	case !b.release.GetRollback().Enable:
		return "", errors.New("rollback is not enabled")
	case good == nil || next.inputs != good.inputs:
		return "", errors.New("it goes back to other than what last succeeded and passed any tests")
	case last.rollback && last.cutShort:
		return b.explainRepetition(last)
	case last.rollback || !last.refused:
		return "", fmt.Errorf("revision %d is no failed upgrade", last.number)
	}
	return configuredRollback, nil
}

// explainRepetition believes that an action was interrupted only if something was done to interrupt it.
func (b *book) explainRepetition(of *revision) (string, error) {
	if !b.journal.disturbedSince(b.namespace, of.made) {
		return "", fmt.Errorf("it repeats revision %d, which met no failure", of.number)
	}
	return interruptedAction, nil
}

// tried is the last revision that is no rollback.
func (b *book) tried() *revision {
	return b.newest(func(r *revision) bool { return !r.rollback })
}

// good is the last revision that succeeded, or nil.
func (b *book) good() *revision {
	return b.newest(func(r *revision) bool { return r.succeeded })
}

// rollbackTarget passes over a revision whose test was cut short by the next change, unless no other has succeeded.
// A kill can come between the end of a test and its record, so the test counts only with both.
func (b *book) rollbackTarget() *revision {
	proven := b.newest(func(r *revision) bool { return r.succeeded && (r.rollback || r.tested && r.testsRecorded) })
	if proven == nil || !b.release.GetTest().Enable {
		return b.good()
	}
	return proven
}

func (b *book) refusals(of inputs) (count int) {
	for _, r := range b.revisions {
		if r.inputs == of && r.refused {
			count++
		}
	}
	return count
}

// tries is how often a spec asks for a change to be tried that keeps failing.
func tries(release *v1.HelmRelease) int {
	if settings := release.GetRollback(); settings.Enable && settings.Retry {
		return 1 + settings.GetMaxRetries()
	}
	return 1
}

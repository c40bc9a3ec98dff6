package reconciler

import (
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

func TestHealthFailsOnlyWhenQueuedWorkStandsStill(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		items := priorityqueue.New[reconcile.Request]("")
		defer items.ShutDown()
		q := &queue{}
		q.items.Store(&items)
		expect := func(healthy bool, when string) {
			t.Helper()
			time.Sleep(2 * time.Minute)
			if err := q.check(time.Minute); (err == nil) != healthy {
				t.Fatalf("%s: %v", when, err)
			}
		}
		expect(true, "idle")
		expect(true, "idle for long")
		q.wake(types.NamespacedName{Name: "web"})
		expect(true, "work is first seen")
		q.moved()
		expect(true, "work is queued and moves")
		expect(false, "work is queued and stands still")
		q.moved()
		expect(true, "it moves again")
	})
}

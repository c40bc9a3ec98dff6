package webhook

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/lru"
	"github.com/helmward/helmward/internal/process"
	"github.com/helmward/helmward/internal/record"
)

const (
	// reservationLife is how long after our answer the API server may take to store a HelmRelease.
	reservationLife = 10 * time.Second
	// reservationPoll is how often a create looks whether the one before it has been stored.
	reservationPoll = 100 * time.Millisecond
	// reservationLeases is how many Leases the release names are spread over.
	reservationLeases = 8
	reservationPrefix = "claims.helmward.io/"
)

// reservations hold a release name from the admission of a create until it is stored. The replicas agree through
// annotations on a few Leases, whose writes are conditional. Each write drops what has lapsed, so none is ever deleted.
type reservations struct {
	owners    clusterOwners
	client    client.Client
	namespace string
	leases    [reservationLeases]struct {
		sync.Mutex
		// Lease is as this replica last read or wrote it.
		coordinationv1.Lease
	}
	complain sync.Once
	// stored has the time at which each of the latest HelmReleases reached the cache.
	stored *lru.Cache[client.ObjectKey, time.Time]
}

// reservation is a claim of a HelmRelease that may not be stored yet.
type reservation struct {
	claim  claim
	holder client.ObjectKey
	until  time.Time
}

// newReservations keeps its Leases in a namespace.
func newReservations(ctx context.Context, p *process.Process, owners clusterOwners, namespace string) (*reservations, error) {
	r := &reservations{owners: owners, client: p.Live(), namespace: namespace, stored: lru.New[client.ObjectKey, time.Time](recentClaims, nil)}
	informer, err := p.GetCache().GetInformer(ctx, &v1.HelmRelease{})
	if err != nil {
		return nil, err
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{AddFunc: func(release any) {
		r.stored.Put(client.ObjectKeyFromObject(release.(*v1.HelmRelease)), time.Now(), 1)
	}})
	return r, err
}

// wasStored is true if the create that made a reservation has been stored, whether or not its HelmRelease is still there.
func (r *reservations) wasStored(held reservation) bool {
	at, seen := r.stored.Get(held.holder)
	return seen && at.After(held.until.Add(-reservationLife))
}

// reserve takes the claims of a release, or returns the HelmRelease that has one of them, as namespace/name. If another
// create has reserved one, it waits to see whether that is stored, so a create that fails later keeps nobody out.
func (r *reservations) reserve(ctx context.Context, release *v1.HelmRelease) (rival string, err error) {
	var wanted []claim
	for _, claim := range claims(release) {
		if may, err := r.owners.mayClaim(ctx, release, claim); err != nil {
			return "", err
		} else if may {
			wanted = append(wanted, claim)
		}
	}
	// void are reservations whose holders were stored, and have no such claim after all or are gone again.
	var void []reservation
	for len(wanted) > 0 {
		earlier := r.take(ctx, client.ObjectKeyFromObject(release), wanted, void)
		if earlier == nil {
			break
		}
		// This is asked first, so that a holder that is stored between the two questions is not taken for gone.
		wasStored := r.wasStored(*earlier)
		switch holds, err := r.owners.holds(ctx, earlier.holder, earlier.claim); {
		case holds:
			return earlier.holder.String(), nil
		case err == nil || wasStored && apierrors.IsNotFound(err):
			void = append(void, *earlier)
			continue
		case !apierrors.IsNotFound(err):
			return "", err
		}
		select {
		case <-ctx.Done():
			return "", errors.New("another HelmRelease with this release name is being created; apply again in a moment")
		case <-time.After(reservationPoll):
		}
	}
	return "", nil
}

// take reserves some claims on one name, or returns a reservation that is in the way. If the Lease cannot be written,
// the reservation still holds within this replica.
func (r *reservations) take(ctx context.Context, holder client.ObjectKey, wanted []claim, void []reservation) *reservation {
	number := crc32.ChecksumIEEE([]byte(wanted[0].name)) % reservationLeases
	key := client.ObjectKey{Namespace: r.namespace, Name: fmt.Sprint("helmward-claims-", number)}
	known := &r.leases[number]
	known.Lock()
	defer known.Unlock()
	for {
		lease, now := known.DeepCopy(), time.Now()
		lease.Namespace, lease.Name = key.Namespace, key.Name
		maps.DeleteFunc(lease.Annotations, func(name, value string) bool {
			_, until := parseReservation(value)
			return strings.HasPrefix(name, reservationPrefix) && now.After(until)
		})
		for _, claim := range wanted {
			name := reservationPrefix + record.Token(claim.String())
			value, taken := lease.Annotations[name]
			other, until := parseReservation(value)
			if earlier := (reservation{claim, other, until}); taken && other != holder && !slices.Contains(void, earlier) {
				return &earlier
			}
			metav1.SetMetaDataAnnotation(&lease.ObjectMeta, name, fmt.Sprint(holder, " ", now.Add(reservationLife).UnixMilli()))
		}
		written, err := r.write(ctx, lease)
		if err != nil {
			r.complain.Do(func() {
				log.FromContext(ctx).Error(err, "Cannot reserve a release name, so two replicas may each admit a create for one")
			})
		}
		known.Lease = *lease
		if written || err != nil {
			return nil
		}
	}
}

// write stores a Lease. If another replica was first, it returns false, and replaces the Lease with the stored one.
func (r *reservations) write(ctx context.Context, lease *coordinationv1.Lease) (written bool, err error) {
	if lease.ResourceVersion == "" {
		err = r.client.Create(ctx, lease)
	} else {
		err = r.client.Update(ctx, lease)
	}
	if !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err) {
		return err == nil, err
	}
	var current coordinationv1.Lease
	if err := r.client.Get(ctx, client.ObjectKeyFromObject(lease), &current); client.IgnoreNotFound(err) != nil {
		return false, err
	}
	*lease = current
	return false, nil
}

// parseReservation reads the value of an annotation. One that is malformed has lapsed.
func parseReservation(value string) (holder client.ObjectKey, until time.Time) {
	var (
		key          string
		milliseconds int64
	)
	_, _ = fmt.Sscan(value, &key, &milliseconds)
	holder.Namespace, holder.Name, _ = strings.Cut(key, "/")
	return holder, time.UnixMilli(milliseconds)
}

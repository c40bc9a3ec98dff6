// Package token keeps the random token by which the webhook knows the API server. It stores the token in a Secret, and
// writes it into the paths of some entries of the webhook configurations. No error or log line has the token.
package token

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmward/helmward/internal/registration"
)

const (
	keyToken, keyIssued = "token", "issued"
	// lifetime is short because the API server writes the URL of a failed call to its own log.
	lifetime = 24 * time.Hour
	// overlap is how long a token is still accepted once no entry has it, for API servers that have yet to notice.
	overlap = 10 * time.Second
	// catchUp is how long a request with an unknown token waits, in case another replica has just made that token.
	catchUp = 2 * time.Second

	retryPause = 10 * time.Second
)

// Options say where the token is kept, and which entries get it.
type Options struct {
	Secret        client.ObjectKey
	Configuration string
	// Routes maps the name of each entry that ships with no path to the route that it is to call.
	Routes map[string]string
}

// Keeper runs in every replica. They agree through the Secret, whose writes are conditional.
type Keeper struct {
	Options
	registration.Loop
	client  client.Client
	state   atomic.Pointer[state]
	settled chan struct{}
	// rereads limits the requests to the API server that callers with a wrong token can cause.
	rereads rate.Sometimes
}

// state is what the last reading has found. It is never changed.
type state struct {
	// accepted has the time from which each token is no longer accepted, which is zero for one in use. The keys are
	// hashes, so that the time of a lookup says nothing about a token.
	accepted map[[sha256.Size]byte]time.Time
	// called are the routes that the API server has been told to call with a token.
	called []string
}

// NewKeeper returns a Keeper. The client must have no cache.
func NewKeeper(live client.Client, options Options) *Keeper {
	k := &Keeper{
		Options: options, Loop: registration.NewLoop(), client: client.WithFieldOwner(live, registration.FieldOwner),
		rereads: rate.Sometimes{Interval: time.Second}, settled: make(chan struct{}),
	}
	k.state.Store(&state{})
	return k
}

// Settled is closed once the entries are up to date, or have been found to be out of reach.
func (k *Keeper) Settled() <-chan struct{} {
	return k.settled
}

// IsCalled tells whether the API server calls a route with a token. Just after the start, it waits until that is known.
func (k *Keeper) IsCalled(ctx context.Context, route string) bool {
	select {
	case <-k.settled:
	case <-ctx.Done():
	}
	return slices.Contains(k.state.Load().called, route)
}

// Accepts tells whether a token is in use, or was a moment ago.
func (k *Keeper) Accepts(ctx context.Context, token string) bool {
	hash := sha256.Sum256([]byte(token))
	return wait.PollUntilContextTimeout(ctx, catchUp/100, catchUp, true, func(context.Context) (bool, error) {
		until, known := k.state.Load().accepted[hash]
		if !known {
			k.rereads.Do(k.Changed)
		}
		return known && (until.IsZero() || time.Now().Before(until)), nil
	}) == nil
}

// Start runs until ctx is done.
func (k *Keeper) Start(ctx context.Context) error {
	const complaint = "The routes with a token are not in order, so admission may leave out what needs a trusted caller"
	settle := sync.OnceFunc(func() { close(k.settled) })
	k.Run(ctx, complaint, func(ctx context.Context) (time.Duration, error) {
		err := k.sync(ctx)
		if !apierrors.IsConflict(err) {
			settle()
		}
		if err != nil {
			return retryPause, err
		}
		return registration.Recheck, nil
	})
	return nil
}

func (k *Keeper) sync(ctx context.Context) error {
	// They are read before the Secret, so that a token that is out of date by the time it is written is refused.
	configurations, err := registration.Read(ctx, k.client, k.Configuration)
	if apierrors.IsNotFound(err) {
		k.note(nil, "")
		return nil
	} else if err != nil {
		return err
	}
	entries := k.entries(configurations)
	k.note(configurations, "")
	if len(entries) == 0 {
		return nil
	}
	token, err := k.current(ctx, configurations)
	if err != nil {
		return err
	}
	// This replica must accept the token before the API server can send it.
	k.note(configurations, token)
	stale := false
	for _, entry := range entries {
		path := pathOf(token, k.Routes[entry.Name])
		stale = stale || entryPath(entry) != path
		setEntryPath(entry, path)
	}
	if !stale {
		return nil
	}
	if err := configurations.Write(ctx, k.client); err != nil {
		return err
	}
	k.note(configurations, token)
	return nil
}

// entries returns those that get the token.
func (k *Keeper) entries(configurations *registration.Configurations) []registration.Entry {
	return slices.DeleteFunc(configurations.Entries(), func(entry registration.Entry) bool { return k.Routes[entry.Name] == "" })
}

// current returns the token of the Secret, and first makes a new one if that is missing or old.
func (k *Keeper) current(ctx context.Context, configurations *registration.Configurations) (string, error) {
	secret, err := registration.OpenSecret(ctx, k.client, k.Secret)
	if err != nil {
		return "", err
	}
	token := string(secret.Data[keyToken])
	issued, _ := time.Parse(time.RFC3339, string(secret.Data[keyIssued]))
	if isWellFormed(token) && time.Since(issued) < lifetime {
		return token, nil
	}
	// The API server takes only lower-case letters and digits in a path.
	token = strings.ToLower(rand.Text())
	data := map[string][]byte{keyToken: []byte(token), keyIssued: []byte(time.Now().UTC().Format(time.RFC3339))}
	return token, configurations.FillSecret(ctx, k.client, secret, data)
}

// isWellFormed is false of a token that someone has put there, and that could be guessed or would fit no path.
func isWellFormed(token string) bool {
	return len(token) == len(rand.Text()) && strings.Trim(token, "abcdefghijklmnopqrstuvwxyz234567") == ""
}

// note takes in the configurations, which may be nil, and a token that is about to be written into them, or "".
func (k *Keeper) note(configurations *registration.Configurations, coming string) {
	before, now := k.state.Load(), time.Now()
	next := &state{accepted: map[[sha256.Size]byte]time.Time{}}
	for hash, until := range before.accepted {
		if until.IsZero() {
			until = now.Add(overlap)
		}
		next.accepted[hash] = until
	}
	maps.DeleteFunc(next.accepted, func(_ [sha256.Size]byte, until time.Time) bool { return now.After(until) })
	accept := func(token string) {
		if isWellFormed(token) {
			next.accepted[sha256.Sum256([]byte(token))] = time.Time{}
		}
	}
	accept(coming)
	if configurations != nil {
		for _, entry := range k.entries(configurations) {
			accept(tokenIn(entry))
			if k.works(entry, configurations) {
				next.called = append(next.called, k.Routes[entry.Name])
			}
		}
	}
	k.state.Store(next)
}

// works tells whether an entry has a token, and trusts the same CAs as some entry that fails closed. The API server
// says nothing when it cannot call an entry with a token, so one that someone forgot to give a CA must not count.
func (k *Keeper) works(entry registration.Entry, configurations *registration.Configurations) bool {
	token := tokenIn(entry)
	sharesBundle := func(other registration.Entry) bool {
		return k.Routes[other.Name] == "" && bytes.Equal(other.CABundle, entry.CABundle)
	}
	hasPath := isWellFormed(token) && entryPath(entry) == pathOf(token, k.Routes[entry.Name])
	return hasPath && slices.ContainsFunc(configurations.Entries(), sharesBundle)
}

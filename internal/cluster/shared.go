package cluster

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/retry"
)

// dryRunLife is how long a dry run of CreateShared that has passed with no warning stands for the same again.
const dryRunLife = 30 * time.Second

// metadataAsJSON asks the API server not to send the object back.
const metadataAsJSON = runtime.ContentTypeJSON + ";as=PartialObjectMetadata;g=meta.k8s.io;v=v1," + runtime.ContentTypeJSON

// creation is what has come of a request that several callers may have waited for.
type creation struct {
	by       *Client
	warnings []string
	err      error
}

// CreateShared is like Create, for an object that belongs to no release, as those of crds/ do. Such an object may take
// the API server a second to check, and all releases of its chart bring the same. So callers that send the very same
// request as the same user at the same time share one, as do dry runs within dryRunLife, and the object is not sent back.
func (c *Client) CreateShared(ctx context.Context, object Object, options WriteOptions) error {
	body, err := json.Marshal(withResourceVersion(object, "").Object)
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return err
	}
	key := fmt.Sprintf("%q %v %x", c.user, options, sha256.Sum256(body))
	if at, found := c.cluster.passedDryRuns.Get(key); found && time.Since(at) < dryRunLife {
		return nil
	}
	// The request goes on for the others if this caller gives up.
	answers := c.cluster.creations.DoChan(key, func() (any, error) {
		done := c.sendCreate(context.WithoutCancel(ctx), object, body, options)
		if options.DryRun && done.err == nil && len(done.warnings) == 0 {
			c.cluster.passedDryRuns.Put(key, time.Now(), 1)
		}
		return done, nil
	})
	select {
	case <-ctx.Done():
		return ctx.Err()
	case answer := <-answers:
		done := answer.Val.(creation)
		if done.by != c && errors.Is(done.err, ErrFenced) {
			done = c.sendCreate(ctx, object, body, options) // Another release has left the shard.
		}
		for _, warning := range done.warnings {
			c.warn.HandleWarningHeaderWithContext(ctx, 0, "", warning)
		}
		return done.err
	}
}

func (c *Client) sendCreate(ctx context.Context, object Object, body []byte, options WriteOptions) creation {
	done := creation{by: c}
	ctx = WithWarnings(ctx, func(message string) { done.warnings = append(done.warnings, message) })
	// An object that exists is not sent at all. If it cannot be read, the create tells more.
	if !options.DryRun {
		if live, _ := c.GetMetadata(ctx, object); live != nil {
			done.err = apierrors.NewAlreadyExists(object.Resource.GroupResource(), object.GetName())
			return done
		}
	}
	// A ResourceQuota answers concurrent creations with a conflict.
	done.err = retry.RetryOnConflict(retry.DefaultRetry, func() error {
		request := inResource(c.core.RESTClient().Post(), object).Body(body).
			SetHeader("Content-Type", runtime.ContentTypeJSON).SetHeader("Accept", metadataAsJSON).
			Param("fieldManager", FieldManager).Param("fieldValidation", options.validation())
		if options.DryRun {
			request = request.Param("dryRun", metav1.DryRunAll)
		}
		return request.Do(ctx).Error()
	})
	c.noteWrite(object, options, done.err)
	return done
}

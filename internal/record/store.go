package record

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"helm.sh/helm/v3/pkg/storage/driver"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"

	"github.com/helmward/helmward/internal/cluster"
)

var (
	// ErrCorrupt is wrapped by the error of a Secret that does not hold a release.
	ErrCorrupt = errors.New("is corrupt")
	// ErrChanged is wrapped by the error of a write to a record that someone else has changed or deleted.
	ErrChanged = errors.New("someone else has changed the record")
)

// maxWeight bounds the memory of all the revisions that a Store has read. Someone else may have written any number.
const maxWeight = 768 << 20

// List reads the history of a release from the API server, with Helmward's own rights.
func List(ctx context.Context, c *cluster.Cluster, namespace, name string) (History, error) {
	secrets, err := listSecrets(ctx, c, namespace, name)
	return ReadHistory(secrets), err
}

// Locate returns the namespaces that have records of a release with this name and this target namespace. It reads with
// Helmward's own rights. If those do not cover all namespaces, it looks only in the target namespace.
func Locate(ctx context.Context, c *cluster.Cluster, name, target string) (found []string, err error) {
	secrets, err := listSecrets(ctx, c, metav1.NamespaceAll, name)
	if apierrors.IsForbidden(err) {
		secrets, err = listSecrets(ctx, c, target, name)
	}
	if err != nil {
		return nil, err
	}
	own, err := c.Client(cluster.ClientOptions{})
	if err != nil {
		return nil, err
	}
	byNamespace := map[string][]metav1.PartialObjectMetadata{}
	for _, secret := range secrets {
		byNamespace[secret.Namespace] = append(byNamespace[secret.Namespace], secret)
	}
	for _, namespace := range slices.Sorted(maps.Keys(byNamespace)) {
		history := ReadHistory(byNamespace[namespace]).Current()
		if len(history) == 0 {
			continue
		}
		last, err := NewStore(own, namespace, name, history).Get(ctx, history.LastRevision())
		switch {
		case errors.Is(err, ErrCorrupt) || apierrors.IsNotFound(err):
		case err != nil:
			return nil, err
		case last.Namespace == target:
			found = append(found, namespace)
		}
	}
	return found, nil
}

func listSecrets(ctx context.Context, c *cluster.Cluster, namespace, name string) ([]metav1.PartialObjectMetadata, error) {
	selector, err := labels.ValidatedSelectorFromSet(labels.Set{"owner": "helm", "name": name})
	if err != nil {
		return nil, err
	}
	secrets := c.Metadata().Resource(corev1.SchemeGroupVersion.WithResource("secrets")).Namespace(namespace)
	list, err := secrets.List(ctx, metav1.ListOptions{LabelSelector: selector.String()})
	if err != nil {
		return nil, fmt.Errorf("reading Helm's records: %w", err)
	}
	return list.Items, nil
}

// Store is the Secrets of one release. It writes a record only over the version that it has seen. One goroutine at a
// time may use it, but any may call History.
type Store struct {
	client          *cluster.Client
	namespace, name string
	revisions       map[int]*Revision
	// weight is that of the revisions that have been read.
	weight int64

	mu      sync.Mutex
	history History
}

// NewStore returns a Store that starts from a history.
func NewStore(client *cluster.Client, namespace, name string, history History) *Store {
	return &Store{client: client, namespace: namespace, name: name, revisions: map[int]*Revision{}, history: history}
}

// History returns the records as the Store last read or wrote them.
func (s *Store) History() History {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.history
}

func (s *Store) setHistory(history History) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.history = history
}

// Get reads a revision. Later calls return the same one.
func (s *Store) Get(ctx context.Context, number int) (*Revision, error) {
	if revision, ok := s.revisions[number]; ok {
		return revision, nil
	}
	secret, err := s.read(ctx, number)
	if err != nil {
		return nil, fmt.Errorf("reading revision %d: %w", number, err)
	}
	decoded, err := decode(secret.Data[secretKey])
	if errors.Is(err, ErrTooLarge) {
		return nil, fmt.Errorf("revision %d %w: %v; restore or delete Secret %s/%s", number, ErrCorrupt, err.Error(), s.namespace, secret.Name)
	} else if err != nil {
		return nil, fmt.Errorf("revision %d %w; restore or delete Secret %s/%s", number, ErrCorrupt, s.namespace, secret.Name)
	}
	if s.weight += decoded.weight; s.weight > maxWeight {
		return nil, fmt.Errorf("the records that are needed take more than %d MiB together; delete those of failed revisions, "+
			"such as Secret %s/%s", maxWeight>>20, s.namespace, secret.Name)
	}
	// Decisions are made from the labels, so those count where the content disagrees.
	decoded.Name, decoded.Version, decoded.Info.Status = s.name, number, Status(secret.Labels["status"])
	revision := &Revision{Release: decoded.Release, applyMethod: decoded.ApplyMethod, original: secret.Data[secretKey]}
	revision.setStored(secret)
	s.revisions[number] = revision
	return revision, nil
}

func (s *Store) read(ctx context.Context, number int) (*corev1.Secret, error) {
	return s.client.Core().Secrets(s.namespace).Get(ctx, SecretName(s.name, number), metav1.GetOptions{})
}

// Create writes a new revision. It fails if someone else has taken the number.
func (s *Store) Create(ctx context.Context, revision *Revision) error {
	secret, err := revision.secret()
	if err != nil {
		return err
	}
	if err := s.send(ctx, s.client.Core().RESTClient().Post(), revision, secret); err != nil {
		return fmt.Errorf("recording revision %d: %w", revision.Version, err)
	}
	return nil
}

// Update rewrites a revision.
func (s *Store) Update(ctx context.Context, revision *Revision) error {
	secret, err := revision.secret()
	if err == nil {
		err = s.replace(ctx, revision, secret)
	}
	if err != nil {
		return fmt.Errorf("recording revision %d as %s: %w", revision.Version, revision.Info.Status, err)
	}
	return nil
}

// UpdateLabels writes only the labels and annotations of a revision. The content stays byte for byte, as a newer Helm
// may have stored fields in it that this one would drop.
func (s *Store) UpdateLabels(ctx context.Context, revision *Revision) error {
	secret := *revision.stored
	secret.Labels, secret.Annotations, secret.ManagedFields = revision.labels, revision.annotations, nil
	if err := s.replace(ctx, revision, &secret); err != nil {
		return fmt.Errorf("labelling revision %d: %w", revision.Version, err)
	}
	return nil
}

// outlastRestart retries for as long as an API server takes to restart.
var outlastRestart = wait.Backoff{Duration: 100 * time.Millisecond, Factor: 2, Steps: 8}

// replace writes against the resource version that was last seen.
func (s *Store) replace(ctx context.Context, revision *Revision, secret *corev1.Secret) error {
	decidedOn := s.History().Find(revision.Version)
	if decidedOn == nil || decidedOn.UID != revision.stored.UID || decidedOn.Status != readRecord(revision.stored).Status {
		return ErrChanged
	}
	return retry.OnError(outlastRestart, cluster.IsTransient, func() error {
		err := s.send(ctx, s.client.Core().RESTClient().Put().Name(secret.Name), revision, secret)
		if !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
			return err
		}
		live, readErr := s.read(ctx, revision.Version)
		switch {
		case apierrors.IsNotFound(readErr):
			return ErrChanged
		case readErr != nil:
			return readErr
		case sameRecord(live, secret):
			// An earlier try was carried out, and its answer was lost.
			s.remember(revision, live)
			return nil
		case sameRecord(live, revision.stored):
			// Someone has changed only metadata of their own, which the next try keeps.
			ours := secret.ObjectMeta
			secret.ObjectMeta = live.ObjectMeta
			secret.Labels, secret.Annotations = withOurs(live.Labels, ours.Labels), withOurs(live.Annotations, ours.Annotations)
			return err
		default:
			return ErrChanged
		}
	})
}

// isHelms tells whether a label or an annotation is written by Helm or by Helmward.
func isHelms(key string) bool {
	return IsOurKey(key) || slices.Contains(driver.GetSystemLabels(), key)
}

// withOurs returns the keys of others from live, and those of Helm and Helmward from ours.
func withOurs(live, ours map[string]string) map[string]string {
	merged := overlay(live, nil)
	maps.DeleteFunc(merged, func(key, _ string) bool { return isHelms(key) })
	for key, value := range ours {
		if isHelms(key) {
			merged[key] = value
		}
	}
	return merged
}

// sameRecord ignores metadata that is neither Helm's nor Helmward's.
func sameRecord(a, b *corev1.Secret) bool {
	sameLabels := maps.Equal(withOurs(nil, a.Labels), withOurs(nil, b.Labels))
	return a.UID == b.UID && sameLabels && bytes.Equal(a.Data[secretKey], b.Data[secretKey])
}

// metadataOnly asks the API server not to send the content back.
const metadataOnly = runtime.ContentTypeProtobuf + ";as=PartialObjectMetadata;g=meta.k8s.io;v=v1"

func (s *Store) send(ctx context.Context, request *rest.Request, revision *Revision, secret *corev1.Secret) error {
	var written metav1.PartialObjectMetadata
	request = request.Namespace(s.namespace).Resource("secrets").Param("fieldManager", cluster.FieldManager)
	if err := request.SetHeader("Accept", metadataOnly).Body(secret).Do(ctx).Into(&written); err != nil {
		return err
	}
	s.remember(revision, &corev1.Secret{ObjectMeta: written.ObjectMeta, Type: secret.Type, Data: secret.Data})
	return nil
}

func (s *Store) remember(revision *Revision, secret *corev1.Secret) {
	revision.setStored(secret)
	s.revisions[revision.Version] = revision
	s.setHistory(s.History().with(readRecord(secret)))
}

// Supersede marks a deployed revision as superseded. If its content is corrupt, only the label changes.
func (s *Store) Supersede(ctx context.Context, record Record) error {
	revision, err := s.Get(ctx, record.Revision)
	if err == nil {
		revision.Info.Status = Superseded
		return s.Update(ctx, revision)
	}
	if !errors.Is(err, ErrCorrupt) {
		return err
	}
	patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q,"labels":{"status":%q}}}`, record.ResourceVersion, Superseded)
	secret, err := s.client.Core().Secrets(s.namespace).Patch(ctx, SecretName(s.name, record.Revision),
		types.MergePatchType, patch, metav1.PatchOptions{FieldManager: cluster.FieldManager})
	if err != nil {
		return fmt.Errorf("labelling revision %d: %w", record.Revision, err)
	}
	s.setHistory(s.History().with(readRecord(secret)))
	return nil
}

// Delete removes a record, but never a later one of the same name.
func (s *Store) Delete(ctx context.Context, record Record) error {
	options := metav1.NewPreconditionDeleteOptions(string(record.UID))
	err := s.client.Core().Secrets(s.namespace).Delete(ctx, SecretName(s.name, record.Revision), *options)
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("deleting the record of revision %d: %w", record.Revision, err)
	}
	s.setHistory(s.History().without(record.Revision))
	return nil
}

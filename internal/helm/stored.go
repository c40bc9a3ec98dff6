package helm

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"helm.sh/helm/v3/pkg/release"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
)

const (
	secretType = "helm.sh/release.v1" //nolint:gosec // It is the name of a type.
	secretKey  = "release"
)

var errCorrupt = errors.New("is corrupt")

// Stored is a whole revision, as Helm's Secret holds it.
type Stored struct {
	release *release.Release
	meta    metav1.ObjectMeta
}

// Namespace is where the revision was installed.
func (s *Stored) Namespace() string { return s.release.Namespace }

// Values are the values that the revision was given.
func (s *Stored) Values() map[string]any { return s.release.Config }

// Chart returns the name and the version of the revision's chart.
func (s *Stored) Chart() (name, version string) {
	return s.release.Chart.Metadata.Name, s.release.Chart.Metadata.Version
}

// HookRunning tells whether a hook was started and is not known to have ended.
func (s *Stored) HookRunning() bool {
	return slices.ContainsFunc(s.release.Hooks, func(h *release.Hook) bool { return h.LastRun.Phase == release.HookPhaseRunning })
}

// Stored reads a revision, once in a session.
func (s *Session) Stored(revision int) (*Stored, error) {
	if stored, ok := s.stored[revision]; ok {
		return stored, nil
	}
	name := secretName(s.target.Name, revision)
	secret, err := s.core.Secrets(s.target.StorageNamespace).Get(s.ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("reading revision %d: %w", revision, err)
	}
	decoded, err := decode(secret.Data[secretKey])
	if err != nil {
		return nil, fmt.Errorf("revision %d %w; restore or delete Secret %s/%s", revision, errCorrupt, secret.Namespace, name)
	}
	if readRecord(secret).Sensitive {
		s.conceal(decoded.Config)
	}
	// What was decided from the labels must be what Helm sees.
	decoded.Name, decoded.Version, decoded.Info.Status = s.target.Name, revision, Status(secret.Labels["status"])
	s.stored[revision] = &Stored{release: decoded, meta: secret.ObjectMeta}
	return s.stored[revision], nil
}

// create writes a new revision. It fails if someone else has taken the number.
func (s *Session) create(stored *Stored) error {
	secret, err := stored.secret("createdAt")
	if err != nil {
		return err
	}
	if err := s.write(s.core.RESTClient().Post(), stored, secret); err != nil {
		return fmt.Errorf("recording revision %d: %w", stored.release.Version, err)
	}
	return nil
}

// persistence rides out a restart of the API server: a write that is lost here costs a revision.
var persistence = wait.Backoff{Duration: 100 * time.Millisecond, Factor: 2, Steps: 8}

// update rewrites a revision.
func (s *Session) update(stored *Stored) error {
	secret, err := stored.secret("modifiedAt")
	if err != nil {
		return err
	}
	// The UID keeps us off a namesake, and no resource version is given so that a repeated write succeeds.
	secret.UID = stored.meta.UID
	if err := retry.OnError(persistence, func(err error) bool { return transient(err) && !apierrors.IsConflict(err) }, func() error {
		return s.write(s.core.RESTClient().Put().Name(secret.Name), stored, secret)
	}); err != nil {
		return fmt.Errorf("recording revision %d as %s: %w", stored.release.Version, stored.release.Info.Status, err)
	}
	return nil
}

// metadataOnly spares both sides the record's way back.
const metadataOnly = runtime.ContentTypeProtobuf + ";as=PartialObjectMetadata;g=meta.k8s.io;v=v1"

func (s *Session) write(request *rest.Request, stored *Stored, secret *corev1.Secret) error {
	var written metav1.PartialObjectMetadata
	if err := request.Namespace(s.target.StorageNamespace).Resource("secrets").Param("fieldManager", fieldManager).
		SetHeader("Accept", metadataOnly).Body(secret).Do(s.ctx).Into(&written); err != nil {
		return err
	}
	stored.meta = written.ObjectMeta
	s.stored[stored.release.Version] = stored
	s.setHistory(s.History().with(readRecord(&written)))
	return nil
}

func (s *Session) remove(revision int) error {
	err := s.core.Secrets(s.target.StorageNamespace).Delete(s.ctx, secretName(s.target.Name, revision), metav1.DeleteOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("deleting the record of revision %d: %w", revision, err)
	}
	s.setHistory(s.History().without(revision))
	return nil
}

// secret is the revision in Helm's format. stamp is the label that gets the time.
func (s *Stored) secret(stamp string) (*corev1.Secret, error) {
	encoded, err := encode(s.release)
	if err != nil {
		return nil, err
	}
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Name:        secretName(s.release.Name, s.release.Version),
			Annotations: s.meta.Annotations,
			Labels: overlay(s.meta.Labels, map[string]string{
				"owner": "helm", "name": s.release.Name, "version": strconv.Itoa(s.release.Version),
				"status": s.release.Info.Status.String(), stamp: strconv.FormatInt(time.Now().Unix(), 10),
			}),
		},
		Type: secretType,
		Data: map[string][]byte{secretKey: encoded},
	}, nil
}
